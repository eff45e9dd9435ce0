// One rank's share of the plan of a run that is too large to make: it needs no messages, so one process can build it.
#include <SameSum/exchange/Program.hpp>
#include <SameSum/exchange/SumRule.hpp>
#include <SameSum/support/Spaces.hpp>

#include "Case.hpp"
#include "common/Boxes.hpp"

namespace Bench {
namespace {

using namespace SameSum::Impl;

constexpr int box_cells = 16;

/// The middle rank's view of a cube of boxes that are dealt out in Morton order.
std::shared_ptr<LayoutData> layout_seen_by_one(int boxes_a_side, int ranks) {
  const auto domain = Examples::cube<3>(boxes_a_side * box_cells);
  auto layout = std::make_shared<LayoutData>(MPI_COMM_SELF, 3, region_of(domain), Index3{1, 1, 1},
                                             std::vector<Region>{}, std::vector<int>{});
  std::vector<std::pair<std::uint64_t, SameSum::Box<3>>> in_order;
  for (const auto& box : Examples::chop(domain, box_cells)) {
    std::uint64_t code = 0;
    for (int bit = 0; bit < 48; ++bit) code |= static_cast<std::uint64_t>(box.lo[bit % 3] >> (bit / 3) & 1) << bit;
    in_order.emplace_back(code, box);
  }
  std::sort(in_order.begin(), in_order.end(), [](const auto& a, const auto& b) { return a.first < b.first; });
  for (const auto& entry : in_order) layout->boxes.push_back(region_of(entry.second));
  layout->owners = Examples::owners_in_order(in_order.size(), ranks);
  layout->index_boxes(ranks / 2);
  return layout;
}

}  // namespace

void add_plan_share_case(Case& given) {
  const int side = given.small_number("side", 100, 1, 256);
  const int ranks = given.small_number("ranks", 10000, 1, 1 << 24);
  add_variant(given, "layout", [=] {
    const auto layout = layout_seen_by_one(side, ranks);
    return Prepared{[=] { layout->index_boxes(ranks / 2); }, [=] { return layout->bytes(); }};
  });
  add_variant(given, "plan", [=] {
    const auto layout = layout_seen_by_one(side, ranks);
    const auto program = std::make_shared<Program>();
    const auto build = [=] {
      const Refinement levels("plan_share", layout, layout);
      SumRule rule(levels, {margin_of<3>(2), {}, 0, {}, SameSum::Quantity::Density, true});
      *program =
          compile("plan_share", schedule_of(rule, {0, 1, 2}, SameSum::ADD_DETERMINISTIC), SameSum::ADD_DETERMINISTIC,
                  SameSum::Strategy::Auto, runs_on_host<Kokkos::DefaultExecutionSpace>);
    };
    const auto messages = [=] {
      return std::count_if(program->sections.begin(), program->sections.end(),
                           [](const Section& s) { return s.kind == Section::Send; });
    };
    return Prepared{build, [=] { return program->bytes(); }, messages};
  });
}

}  // namespace Bench
