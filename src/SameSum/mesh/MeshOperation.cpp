#include "SameSum/mesh/MeshOperation.hpp"

#include <bit>

#include "SameSum/exchange/CopyRule.hpp"
#include "SameSum/exchange/FluxRule.hpp"
#include "SameSum/exchange/SumRule.hpp"
#include "SameSum/support/Digest.hpp"

namespace SameSum::Impl {
namespace {

bool sums(Verb verb) { return verb == Verb::SumBoundary || verb == Verb::ParallelAdd || verb == Verb::SumFineToCoarse; }
bool takes_flux(Verb verb) { return verb == Verb::AddCoarseFlux || verb == Verb::AddFineFlux; }

/// Returns the wider side in each direction.
Index3 checked_widths(const char* call, const char* name, const Margin& margin) {
  Index3 widest{};
  for (int d = 0; d < 3; ++d) {
    const auto [least, most] = std::minmax(margin.low[d], margin.high[d]);
    if (least < 0 || most > 1 << 20)
      fail(call, name, " is ", least < 0 ? least : most, " in direction ", d, "; use a width from 0 to 2^20");
    widest[d] = most;
  }
  return widest;
}

void check_centerings(Verb verb, const FieldPair& pair) {
  const char* call = name_of(verb);
  if (!takes_flux(verb) && verb != Verb::Reflux) return require_same_components(call, pair.to, pair.from);
  const FieldPart& field = verb == Verb::Reflux ? pair.to : pair.from;
  const FieldPart& store = verb == Verb::Reflux ? pair.from : pair.to;
  if (field.count != store.count)
    fail(call, "the field has ", field.count, " components, but the register has ", store.count,
         "; narrow the field with components(first, count)");
  for (int c = 0; c < field.count; ++c) {
    if (verb == Verb::Reflux && field.nodal(c) != 0) fail(call, "component ", c, " is nodal; reflux a field of cells");
    if (verb != Verb::Reflux && (std::popcount(field.nodal(c)) != 1 || field.nodal(c) != field.nodal(0)))
      fail(call, "component ", c, " is not on the faces of one direction; wrap each flux with its Centering::face(d)");
  }
}

}  // namespace

const char* name_of(Verb verb) {
  constexpr std::array names{"sum_boundary",       "fill_boundary", "override_sync",   "parallel_add",  "parallel_copy",
                             "sum_fine_to_coarse", "average_down",  "add_coarse_flux", "add_fine_flux", "reflux"};
  return names.at(static_cast<std::size_t>(verb));
}

void ExchangeSettings::check(const char* call, const Refinement& levels) const {
  const Index3 read = checked_widths(call, "src", src);
  levels.coarse->require_few_images(call, plus(read, checked_widths(call, "dst", dst)), walls.names_any());
}

std::uint64_t ExchangeSettings::digest() const {
  Digest sum;
  for (const Margin& margin : {src, dst}) sum.add_all(margin.low).add_all(margin.high);
  return sum.add(walls.digest(), quantity, drop_in_holes).value();
}

Pattern Pattern::of(Verb verb, Op op, const ExchangeSettings& settings, const FieldPair& pair, int component) {
  const FieldPart& leader = takes_flux(verb) ? pair.from : pair.to;
  return {verb,
          leader.nodal(component),
          leader.data->order,
          op,
          pair.dst,
          sums(verb) ? settings.walls.of(component) : Walls<3>()};
}

void check_pair(Verb verb, const Refinement& levels, const ExchangeSettings& settings, const FieldPair& pair) {
  const char* call = name_of(verb);
  const FieldData& to = usable_field(call, pair.to);
  const FieldData& from = usable_field(call, pair.from);
  if ((verb == Verb::ParallelAdd || verb == Verb::ParallelCopy) && levels.changes_level())
    fail(call, "the plan's layouts are of two levels; use sum_fine_to_coarse or average_down");
  const auto& written = takes_flux(verb) ? levels.fine : levels.coarse;
  const auto& read = verb == Verb::AddCoarseFlux ? levels.coarse : levels.fine;
  if (written->digest != read->digest && to.layout->digest == read->digest && from.layout->digest == written->digest)
    fail(call, "the fields are in the wrong order; give the one that is written first, as in the plan");
  written->require_same(call, *to.layout);
  read->require_same(call, *from.layout);
  if (pair.from.is_on_no_boxes()) return;
  check_centerings(verb, pair);
  levels.coarse->require_few_images(call, checked_widths(call, "the ghost width", pair.dst));
  to.require_ghosts(call, pair.dst);
  if (!sums(verb)) return;
  from.require_ghosts(call, settings.src);
  if (!pair.to.is_on_no_boxes()) settings.walls.require_fit(call, pair.to.count);
}

std::unique_ptr<Rule> rule_for(const Pattern& pattern, const Refinement& levels, const ExchangeSettings& settings) {
  const char* call = name_of(pattern.verb);
  const auto copy = [&](CopyRule::Spared spared) {
    return std::make_unique<CopyRule>(levels, pattern.dst, pattern.nodal, spared);
  };
  const auto flux = [&](FluxRule::Step step) { return std::make_unique<FluxRule>(levels, step, pattern.nodal); };
  switch (pattern.verb) {
    case Verb::FillBoundary: return copy(CopyRule::ValidPoints);
    case Verb::OverrideSync: return copy(CopyRule::OwnedPoints);
    case Verb::ParallelCopy:
    case Verb::AverageDown: levels.require_aligned(call); return copy(CopyRule::Nothing);
    case Verb::AddCoarseFlux: return flux(FluxRule::AddCoarse);
    case Verb::AddFineFlux: return flux(FluxRule::AddFine);
    case Verb::Reflux: return flux(FluxRule::Reflux);
    default: break;
  }
  if (pattern.verb == Verb::SumFineToCoarse && settings.src != Margin{}) {
    settings.walls.require_named(call, *levels.fine);
    for (const int box : levels.fine->local_boxes)
      if (!settings.drop_in_holes) levels.require_covered(call, box, levels.fine->boxes[box].grown(settings.src));
  }
  return std::make_unique<SumRule>(levels, SumRule::Settings{settings.src, pattern.dst, pattern.nodal, pattern.walls,
                                                             settings.quantity, pattern.verb == Verb::SumBoundary});
}

}  // namespace SameSum::Impl
