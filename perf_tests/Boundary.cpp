#include "Boundary.hpp"

#include <SameSum/mesh/SumBoundary.hpp>

#include "common/AmrexFiles.hpp"
#include "common/Boxes.hpp"
#include "common/Runtime.hpp"

namespace Bench {

using Exec = Kokkos::DefaultExecutionSpace;

namespace {

struct Input {
  explicit Input(const BoundarySettings& settings)
      : layout(MPI_COMM_WORLD, settings.domain, {true, true, true}, settings.boxes,
               Examples::owners_in_order(settings.boxes.size(), Examples::world_size())),
        centering(settings.is_nodal ? SameSum::Centering::node() : SameSum::Centering::cell()),
        field(settings.is_layout_right ? allocate<Kokkos::LayoutRight>(settings)
                                       : allocate<Kokkos::LayoutLeft>(settings)) {}

  template <class Order>
  SameSum::Field<double, 3> allocate(const BoundarySettings& settings) const {
    const int ghosts = std::max(settings.src, settings.dst);
    std::vector<Kokkos::View<double****, Order>> views;
    for (const int box : layout.local_boxes()) {
      const auto points = [&](int d) {
        return Examples::extent(layout.box(box), d) + 2 * ghosts + (settings.is_nodal ? 1 : 0);
      };
      Kokkos::deep_copy(views.emplace_back("box", points(0), points(1), points(2), settings.components),
                        0.1 * (1 + box % 7));
    }
    return {layout, views, ghosts, centering};
  }

  SameSum::Layout<3> layout;
  SameSum::Centering centering;
  SameSum::Field<double, 3> field;
};

BoundarySettings settings_of(Case& given) {
  BoundarySettings settings{Examples::cube<3>(given.small_number("cells", 128, 1, 1 << 20)),
                            {},
                            given.small_number("ghost", 2, 0, 64),
                            given.small_number("dst", 0, 0, 64),
                            given.small_number("comps", 1, 1, 1024),
                            given.number("nodal", 0, 0, 1) == 1,
                            given.choice("order", {"left", "right"}) == "right"};
  const int box = given.small_number("box", 32, 1, 1 << 20);
  if (const std::string path = given.text("boxes"); !path.empty()) {
    settings.boxes = Examples::read_boxes(path);
    settings.domain = {};
    for (const auto& each : settings.boxes) {
      for (int d = 0; d < 3; ++d) {
        settings.domain.lo[d] = std::min(settings.domain.lo[d], each.lo[d]);
        settings.domain.hi[d] = std::max(settings.domain.hi[d], each.hi[d]);
      }
    }
  } else {
    settings.boxes = Examples::chop(settings.domain, box);
  }
  return settings;
}

}  // namespace

void add_boundary_case(Case& given) {
  const BoundarySettings settings = settings_of(given);
  const LazyInput<Input, BoundarySettings> lazy(settings);
  const auto options_for = [src = settings.src, dst = settings.dst](const Input& input, SameSum::Strategy strategy) {
    return SameSum::BoundaryOptions<3>{.src = src, .dst = dst, .strategy = strategy, .centering = input.centering};
  };
  for (const std::string variant : {"auto", "coloring", "gather_sort", "per_box", "atomic"}) {
    add_variant(given, variant, [=] {
      const Input& input = lazy.get();
      const auto op = variant == "atomic" ? SameSum::ADD_ATOMIC : SameSum::ADD_DETERMINISTIC;
      const auto strategy = SameSum::parse_strategy(variant == "atomic" ? "auto" : variant);
      const auto plan = std::make_shared<SameSum::BoundaryPlan<3>>(Exec(), input.layout, options_for(input, strategy));
      return Prepared{[=, &input] { SameSum::sum_boundary(Exec(), *plan, input.field, op); },
                      [=] { return plan->bytes(); }};
    });
  }
  add_variant(given, "plan", [=] {
    const Input& input = lazy.get();
    return Prepared{[=, &input] {
      const SameSum::BoundaryPlan plan(Exec(), input.layout, options_for(input, SameSum::Strategy::Auto));
    }};
  });
#ifdef SAMESUM_BENCH_AMREX
  if (Examples::world_size() > 1) return;
  add_variant(given, "amrex", [=] { return prepare_amrex(settings, false); });
  add_variant(given, "amrex_deterministic", [=] { return prepare_amrex(settings, true); });
#endif
}

}  // namespace Bench
