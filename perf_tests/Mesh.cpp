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

SameSum::Widths<3> widths_of(const MeshSettings& settings, int width) {
  return {width, settings.dimensions > 1 ? width : 0, settings.dimensions > 2 ? width : 0};
}

Centering centering_of(const MeshSettings& settings) {
  return Centering::nodal_in(settings.is_nodal, settings.is_nodal && settings.dimensions > 1,
                             settings.is_nodal && settings.dimensions > 2);
}

/// One layout's data.
template <class T>
struct Side {
  using MeshField = SameSum::Field<T, 3>;

  Side(const MeshSettings& settings, const Grids& grids)
      : layout(MPI_COMM_WORLD, grids.domain, {!settings.has_walls, !settings.has_walls, !settings.has_walls},
               grids.boxes, Examples::owners_in_order(grids.boxes.size(), Examples::world_size())),
        field(allocate(settings, widths_of(settings, grids.ghosts), centering_of(settings))) {
    for (int d = 0; d < settings.dimensions && settings.operation == "reflux"; ++d)
      fluxes.push_back(allocate(settings, 0, Centering::face(d)));
  }

  [[nodiscard]] MeshField allocate(const MeshSettings& settings, const SameSum::Widths<3>& ghosts,
                                   Centering centering) const {
    return settings.is_layout_right ? allocate<Kokkos::LayoutRight>(settings.components, ghosts, centering)
                                    : allocate<Kokkos::LayoutLeft>(settings.components, ghosts, centering);
  }

  template <class Order>
  [[nodiscard]] MeshField allocate(int components, const SameSum::Widths<3>& ghosts, Centering centering) const {
    std::vector<Kokkos::View<T****, Order>> views;
    for (const int box : layout.local_boxes()) {
      const auto points = [&](int d) {
        return Examples::extent(layout.box(box), d) + 2 * ghosts.low[d] + (centering.is_nodal(d) ? 1 : 0);
      };
      Kokkos::deep_copy(views.emplace_back("box", points(0), points(1), points(2), components), 0.1 * (1 + box % 7));
    }
    return {layout, views, ghosts, centering};
  }

  SameSum::Layout<3> layout;
  MeshField field;
  std::vector<MeshField> fluxes;
};

template <class T>
struct Input {
  explicit Input(const MeshSettings& settings) : to(settings, settings.to), from(settings, settings.from) {}
  Side<T> to;
  Side<T> from;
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

/// The cells from `first` to before `end`, in boxes that are at most `sliver` cells thick in x, if that is not zero.
Grids grids_of(const MeshSettings& settings, int cells, int first, int end, int box, int sliver) {
  Grids grids;
  SameSum::Box<3> covered;
  for (int d = 0; d < settings.dimensions; ++d) {
    grids.domain.hi[d] = cells - 1;
    covered.lo[d] = first;
    covered.hi[d] = end - 1;
  }
  for (const auto& whole : Examples::chop(covered, box)) {
    for (auto part = whole; part.lo[0] <= whole.hi[0]; part.lo[0] = part.hi[0] + 1) {
      part.hi[0] = sliver == 0 ? whole.hi[0] : std::min(part.lo[0] + sliver - 1, whole.hi[0]);
      grids.boxes.push_back(part);
    }
  }
  return grids;
}

MeshSettings settings_of(Case& given) {
  MeshSettings settings{given.operation(), {}, {}};
  const auto is = [&](const char* name) { return settings.operation == name; };
  settings.dimensions = given.small_number("dims", 3, 1, 3);
  settings.is_float = given.choice("type", {"f64", "f32"}) == "f32";
  const int sliver = given.small_number("sliver", 0, 0, 1 << 20);
  const int cells = given.small_number("cells", 128, 1, 1 << 26);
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
  settings.to = path.empty() ? grids_of(settings, cells, 0, cells, box, sliver) : grids_in_file(path);
  settings.to.ghosts = std::max(ghosts, settings.dst);
  settings.from.domain = settings.to.domain;
  if (is("parallel_add"))
    settings.from = grids_of(settings, cells, 0, cells, given.small_number("from_box", box + box / 2, 1, 1 << 21), 0);
  if (is("sum_fine_to_coarse") || is("average_down") || is("reflux")) {
    settings.ratio = std::stoi(given.choice("ratio", {"2", "4"}));
    const int ratio = settings.ratio;
    settings.from = grids_of(settings, cells * ratio, cells / 4 * ratio, (cells - cells / 4) * ratio, box, sliver);
  }
  settings.from.ghosts = ghosts;
  return settings;
}

template <class Plan, class Call>
Prepared with_plan(Plan plan, const Call& call) {
  const auto kept = std::make_shared<Plan>(std::move(plan));
  return {[=] { call(*kept); }, [=] { return kept->bytes(); }};
}

template <class T>
Prepared prepare(const MeshSettings& settings, const Input<T>& input, SameSum::Strategy strategy, SameSum::Op op) {
  const Exec exec;
  const std::string& name = settings.operation;
  const auto walls = settings.has_walls ? SameSum::Wall::Even : SameSum::Wall::Unset;
  const auto& to = input.to.field;
  const auto& from = input.from.field;
  if (name == "reflux") {
    using Register = SameSum::FluxRegister<T, 3>;
    return with_plan(Register(exec, input.to.layout, input.from.layout, settings.components, {.strategy = strategy}),
                     [=, &input](Register& fluxes) {
                       SameSum::add_coarse_flux(exec, fluxes, input.to.fluxes, 0.5);
                       SameSum::add_fine_flux(exec, fluxes, input.from.fluxes, 0.5);
                       SameSum::reflux(exec, fluxes, to, op);
                     });
  }
  if (settings.from.boxes.empty()) {
    SameSum::BoundaryPlan plan(exec, input.to.layout,
                               {.src = widths_of(settings, settings.src),
                                .dst = widths_of(settings, settings.dst),
                                .walls = walls,
                                .strategy = strategy,
                                .centering = name == "sum_boundary" ? centering_of(settings) : Centering::cell()});
    if (name == "fill_boundary")
      return with_plan(std::move(plan), [=](auto& kept) { SameSum::fill_boundary(exec, kept, to); });
    if (name == "override_sync")
      return with_plan(std::move(plan), [=](auto& kept) { SameSum::override_sync(exec, kept, to); });
    return with_plan(std::move(plan), [=](auto& kept) { SameSum::sum_boundary(exec, kept, to, op); });
  }
  SameSum::TransferPlan plan(exec, input.to.layout, input.from.layout,
                             {.src = widths_of(settings, settings.src),
                              .dst = widths_of(settings, settings.dst),
                              .walls = walls,
                              .strategy = strategy});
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

template <class T>
void add_mesh_variants(const Case& given, const MeshSettings& settings) {
  const LazyInput<Input<T>, MeshSettings> lazy(settings);
  const bool adds =
      settings.operation.starts_with("sum") || settings.operation == "parallel_add" || settings.operation == "reflux";
  for (const std::string variant : {"auto", "coloring", "gather_sort", "per_box"})
    add_variant(given, variant, [=] {
      return prepare(settings, lazy.get(), SameSum::parse_strategy(variant), SameSum::ADD_DETERMINISTIC);
    });
  if (adds)
    add_variant(given, "atomic",
                [=] { return prepare(settings, lazy.get(), SameSum::Strategy::Auto, SameSum::ADD_ATOMIC); });
  if (!settings.from.boxes.empty() && settings.operation != "reflux" && settings.dimensions == 3 && !settings.is_float)
    add_variant(given, "copy", [=] { return prepare_copy(settings); });
  add_variant(given, "one_shot", [=] {
    return Prepared{[=, &input = lazy.get()] {
      prepare(settings, input, SameSum::Strategy::Auto, SameSum::ADD_DETERMINISTIC).call();
    }};
  });
}

}  // namespace

void add_mesh_case(Case& given) {
  const MeshSettings settings = settings_of(given);
  settings.is_float ? add_mesh_variants<float>(given, settings) : add_mesh_variants<double>(given, settings);
#ifdef SAMESUM_WITH_AMREX
  if (Examples::world_size() == 1) add_amrex_variants(given, settings);
#endif
}

}  // namespace Bench
