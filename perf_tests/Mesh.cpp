#include "Mesh.hpp"

#include <SameSum/mesh/Boundary.hpp>
#include <SameSum/mesh/FluxRegister.hpp>
#include <SameSum/mesh/Transfer.hpp>

#include "common/AmrexFiles.hpp"
#include "common/Boxes.hpp"
#include "common/Runtime.hpp"

namespace Bench {

using Exec = Kokkos::DefaultExecutionSpace;

namespace {

using SameSum::Centering;
using MeshField = SameSum::Field<double, 3>;

/// One layout's data.
struct Side {
  Side(const MeshSettings& settings, const Grids& grids)
      : layout(MPI_COMM_WORLD, grids.domain, {!settings.has_walls, !settings.has_walls, !settings.has_walls},
               grids.boxes, Examples::owners_in_order(grids.boxes.size(), Examples::world_size())),
        field(allocate(settings, grids.ghosts, settings.is_nodal ? Centering::node() : Centering::cell())) {
    for (int d = 0; d < 3 && settings.operation == "reflux"; ++d)
      fluxes.push_back(allocate(settings, 0, Centering::face(d)));
  }

  [[nodiscard]] MeshField allocate(const MeshSettings& settings, int ghosts, Centering centering) const {
    return settings.is_layout_right ? allocate<Kokkos::LayoutRight>(settings.components, ghosts, centering)
                                    : allocate<Kokkos::LayoutLeft>(settings.components, ghosts, centering);
  }

  template <class Order>
  [[nodiscard]] MeshField allocate(int components, int ghosts, Centering centering) const {
    std::vector<Kokkos::View<double****, Order>> views;
    for (const int box : layout.local_boxes()) {
      const auto points = [&](int d) {
        return Examples::extent(layout.box(box), d) + 2 * ghosts + (centering.is_nodal(d) ? 1 : 0);
      };
      Kokkos::deep_copy(views.emplace_back("box", points(0), points(1), points(2), components), 0.1 * (1 + box % 7));
    }
    return {layout, views, ghosts, centering};
  }

  SameSum::Layout<3> layout;
  MeshField field;
  std::vector<MeshField> fluxes;
};

struct Input {
  explicit Input(const MeshSettings& settings) : to(settings, settings.to), from(settings, settings.from) {}
  Side to;
  Side from;
};

Grids grids_in_file(const std::string& path) {
  Grids grids{{}, Examples::read_boxes(path)};
  for (const auto& each : grids.boxes) {
    for (int d = 0; d < 3; ++d) {
      grids.domain.lo[d] = std::min(grids.domain.lo[d], each.lo[d]);
      grids.domain.hi[d] = std::max(grids.domain.hi[d], each.hi[d]);
    }
  }
  return grids;
}

MeshSettings settings_of(Case& given) {
  MeshSettings settings{given.operation(), {}, {}};
  const auto is = [&](const char* name) { return settings.operation == name; };
  const int cells = given.small_number("cells", 128, 1, 1 << 20);
  const int box = given.small_number("box", 32, 1, 1 << 20);
  const int ghosts = given.small_number("ghost", 2, 0, 64);
  settings.components = given.small_number("comps", 1, 1, 1024);
  settings.is_nodal = !is("reflux") && given.number("nodal", is("override_sync") ? 1 : 0, 0, 1) == 1;
  settings.is_layout_right = given.choice("order", {"left", "right"}) == "right";
  if (is("sum_boundary") || is("parallel_add") || is("sum_fine_to_coarse")) {
    settings.src = ghosts;
    settings.dst = given.small_number("dst", 0, 0, 64);
    settings.has_walls = given.number("walls", 0, 0, 1) == 1;
  }
  const std::string path = is("sum_boundary") || is("fill_boundary") ? given.text("boxes") : "";
  settings.to = path.empty() ? Grids{Examples::cube<3>(cells), Examples::chop(Examples::cube<3>(cells), box)}
                             : grids_in_file(path);
  settings.to.ghosts = std::max(ghosts, settings.dst);
  settings.from = {settings.to.domain, {}, ghosts};
  if (is("parallel_add"))
    settings.from.boxes = Examples::chop(settings.to.domain, given.small_number("from_box", box + box / 2, 1, 1 << 20));
  if (is("sum_fine_to_coarse") || is("average_down") || is("reflux")) {
    settings.ratio = std::stoi(given.choice("ratio", {"2", "4"}));
    SameSum::Box<3> middle;
    middle.lo.fill(cells / 4 * settings.ratio);
    middle.hi.fill((cells - cells / 4) * settings.ratio - 1);
    settings.from = {Examples::cube<3>(cells * settings.ratio), Examples::chop(middle, box), ghosts};
  }
  return settings;
}

template <class Plan, class Call>
Prepared with_plan(Plan plan, const Call& call) {
  const auto kept = std::make_shared<Plan>(std::move(plan));
  return {[=] { call(*kept); }, [=] { return kept->bytes(); }};
}

Prepared prepare(const MeshSettings& settings, const Input& input, SameSum::Strategy strategy, SameSum::Op op) {
  const Exec exec;
  const std::string& name = settings.operation;
  const auto walls = settings.has_walls ? SameSum::Wall::Even : SameSum::Wall::Unset;
  const MeshField& to = input.to.field;
  const MeshField& from = input.from.field;
  if (name == "reflux") {
    using Register = SameSum::FluxRegister<double, 3>;
    return with_plan(Register(exec, input.to.layout, input.from.layout, settings.components, {.strategy = strategy}),
                     [=, &input](Register& fluxes) {
                       SameSum::add_coarse_flux(exec, fluxes, input.to.fluxes, 0.5);
                       SameSum::add_fine_flux(exec, fluxes, input.from.fluxes, 0.5);
                       SameSum::reflux(exec, fluxes, to, op);
                     });
  }
  if (settings.from.boxes.empty()) {
    SameSum::BoundaryPlan plan(
        exec, input.to.layout,
        {.src = settings.src,
         .dst = settings.dst,
         .walls = walls,
         .strategy = strategy,
         .centering = settings.is_nodal && name == "sum_boundary" ? Centering::node() : Centering::cell()});
    if (name == "fill_boundary")
      return with_plan(std::move(plan), [=](auto& kept) { SameSum::fill_boundary(exec, kept, to); });
    if (name == "override_sync")
      return with_plan(std::move(plan), [=](auto& kept) { SameSum::override_sync(exec, kept, to); });
    return with_plan(std::move(plan), [=](auto& kept) { SameSum::sum_boundary(exec, kept, to, op); });
  }
  SameSum::TransferPlan plan(exec, input.to.layout, input.from.layout,
                             {.src = settings.src, .dst = settings.dst, .walls = walls, .strategy = strategy});
  if (name == "average_down")
    return with_plan(std::move(plan), [=](auto& kept) { SameSum::average_down(exec, kept, to, from); });
  if (name == "parallel_add")
    return with_plan(std::move(plan), [=](auto& kept) { SameSum::parallel_add(exec, kept, to, from, op); });
  return with_plan(std::move(plan), [=](auto& kept) { SameSum::sum_fine_to_coarse(exec, kept, to, from, op); });
}

double points_in(const Grids& grids, int ghosts) {
  double points = 0;
  for (const auto& box : grids.boxes)
    points += 1.0 * (Examples::extent(box, 0) + 2 * ghosts) * (Examples::extent(box, 1) + 2 * ghosts) *
              (Examples::extent(box, 2) + 2 * ghosts);
  return points;
}

/// A plain copy between two dense arrays that together are as large as what a transfer reads and writes.
Prepared prepare_copy(const MeshSettings& settings) {
  free_inputs();
  const double written = std::min(points_in(settings.to, 0), points_in(settings.from, 0) / std::pow(settings.ratio, 3));
  const auto count = static_cast<std::size_t>((points_in(settings.from, settings.src) + written) * settings.components /
                                              2 / Examples::world_size());
  const Kokkos::View<double*> from("from", count);
  const Kokkos::View<double*> to("to", count);
  return {[=] { Kokkos::deep_copy(Exec(), to, from); }};
}

}  // namespace

void add_mesh_case(Case& given) {
  const MeshSettings settings = settings_of(given);
  const LazyInput<Input, MeshSettings> lazy(settings);
  const bool adds =
      settings.operation.starts_with("sum") || settings.operation == "parallel_add" || settings.operation == "reflux";
  for (const std::string variant : {"auto", "coloring", "gather_sort", "per_box"})
    add_variant(given, variant, [=] {
      return prepare(settings, lazy.get(), SameSum::parse_strategy(variant), SameSum::ADD_DETERMINISTIC);
    });
  if (adds)
    add_variant(given, "atomic",
                [=] { return prepare(settings, lazy.get(), SameSum::Strategy::Auto, SameSum::ADD_ATOMIC); });
  if (!settings.from.boxes.empty() && settings.operation != "reflux")
    add_variant(given, "copy", [=] { return prepare_copy(settings); });
  add_variant(given, "one_shot", [=] {
    return Prepared{[=, &input = lazy.get()] {
      prepare(settings, input, SameSum::Strategy::Auto, SameSum::ADD_DETERMINISTIC).call();
    }};
  });
#ifdef SAMESUM_WITH_AMREX
  if (Examples::world_size() == 1) add_amrex_variants(given, settings);
#endif
}

}  // namespace Bench
