#include "SameSum/particles/DepositSettings.hpp"

#include <bit>
#include <cmath>
#include <iomanip>

#include "SameSum/particles/Splines.hpp"
#include "SameSum/support/Digest.hpp"
#include "SameSum/support/Error.hpp"

namespace SameSum::Impl {
namespace {

constexpr int max_distance = 256;
constexpr std::int64_t max_domain_extent = std::int64_t{1} << 29;

std::string tuple_of(const double (&values)[3], const Index3& origin, int dimensions) {
  std::string out = "(";
  for (int d = 0; d < dimensions; ++d)
    out += text(d > 0 ? "," : "", std::setprecision(17), values[d] + static_cast<double>(origin[d]));
  return out + ")";
}

}  // namespace

void DepositSettings::check(const LayoutData& layout) const {
  for (int d = 0; d < layout.dimensions; ++d) {
    if (layout.domain.extent(d) > max_domain_extent)
      fail(deposit_plan_call, "the domain has ", layout.domain.extent(d), " cells in direction ", d,
           ", and the limit is 2^29");
    const double spacing = geometry.spacing[d];
    if (!(spacing > 0) || !std::isnormal(spacing) || !std::isnormal(1 / spacing) || !std::isfinite(geometry.origin[d]))
      fail(deposit_plan_call, "direction ", d, " has origin ", geometry.origin[d], " and spacing ", spacing,
           "; give a finite origin and a positive spacing");
  }
  if (options.drift < 0 || options.drift > max_distance)
    fail(deposit_plan_call, "the drift is ", options.drift, "; use 0 to ", max_distance);
  if (std::min(reach.below, reach.above) < 0 || distance() > max_distance)
    fail(deposit_plan_call, "the reach is ", reach.below, " below and ", reach.above, " above; use 0 to ",
         max_distance);
  if (options.strategy == Strategy::PerBox)
    fail(deposit_plan_call, "PerBox is a strategy of sum_boundary; use Auto, Coloring or GatherSort");
  walls.require_named(deposit_plan_call, layout);
  const std::int64_t far = options.drift + distance();
  layout.require_few_images(deposit_plan_call, {far, far, far});
}

std::uint64_t DepositSettings::digest() const {
  Digest sum;
  sum.add(order, reach.below, reach.above, options.drift, options.drop_in_holes, walls.digest());
  for (int d = 0; d < 3; ++d)
    sum.add(std::bit_cast<std::uint64_t>(geometry.origin[d] + 0.0), std::bit_cast<std::uint64_t>(geometry.spacing[d]));
  return sum.value();
}

Frame DepositSettings::frame_for(const LayoutData& layout) const {
  const DefaultFloatMode mode;
  Frame frame{};
  frame.drift = options.drift;
  for (int d = 0; d < 3; ++d) {
    const double spacing = sealed(d < layout.dimensions ? geometry.spacing[d] : 1);
    frame.cells[d] = static_cast<int>(layout.domain.extent(d));
    frame.first_index[d] = static_cast<int>(layout.domain.lo[d]);
    frame.period[d] = static_cast<int>(layout.period[d]);
    frame.clear_of_walls[d] = d < layout.dimensions && layout.period[d] == 0 ? 1 : 0;
    frame.origin[d] = geometry.origin[d];
    frame.inverse_spacing[d] = sealed(1 / spacing);
    frame.top[d] = sealed(geometry.origin[d] + frame.cells[d] * spacing);
    frame.last[d] = std::nextafter(static_cast<double>(frame.cells[d]), 0.0);
  }
  return frame;
}

void DepositSettings::list_rules(const FieldPart& field, std::vector<ComponentRule>& rules) const {
  rules.assign(field.count, {});
  if (field.is_on_no_boxes()) return;
  walls.require_fit(deposit_call, field.count);
  for (int c = 0; c < field.count; ++c) {
    rules[c].nodal = field.nodal(c);
    for (int d = 0; d < 3; ++d) {
      rules[c].walls[d][0] = walls.of(c).low[d];
      rules[c].walls[d][1] = walls.of(c).high[d];
    }
  }
}

Halo DepositSettings::halo_for(const std::vector<ComponentRule>& rules, int dimensions, bool is_spline) const {
  Halo halo{};
  for (int d = 0; d < dimensions; ++d) {
    for (const ComponentRule& rule : rules) {
      const bool is_nodal = ((rule.nodal >> d) & 1U) != 0;
      halo.below[d] = std::max(halo.below[d], is_spline ? spline_reach_below(order, is_nodal) : reach.below);
      halo.above[d] = std::max(halo.above[d], is_spline ? spline_reach_above(order, is_nodal) : reach.above);
    }
  }
  return halo;
}

std::string describe(const Fault& fault, const LayoutData& layout, const DepositSettings& settings, const Lists& lists,
                     int components) {
  const int dimensions = layout.dimensions;
  std::string who = fault.item == handed_down ? "a finer level" : "a sink";
  std::string home = "every box of this rank";
  if (fault.item >= 0) {
    const int list = lists.list_with(&ListHeader::first_particle, fault.item);
    const ListHeader& header = lists.headers[list];
    who = text("particle ", fault.item - header.first_particle);
    if (header.box >= 0) {
      who += text(" of list ", list, ", in box ", header.box, ",");
      home = "its box " + describe(layout.boxes[header.box], dimensions);
    }
  }
  const std::string index = tuple_of(fault.where, layout.domain.lo, dimensions);
  const std::string given = tuple_of(fault.where, {}, dimensions);
  const int drift = settings.options.drift;
  switch (fault.kind) {
    case OutsideDomain:
      return text(who, " is at ", given, ", which is not within the drift of ", drift,
                  " from the domain; wrap or remove it, or check the geometry");
    case OutsideBox:
      return text(who, " is in cell ", index, ", past the drift of ", drift, " from ", home,
                  "; redistribute the particles, or raise the option drift");
    case PastReach:
      return text(who, " adds a term at ", given, " from its cell, past the reach of ", settings.reach.below,
                  " below and ", settings.reach.above, " above; give the plan a larger Reach");
    case InHole:
      return text(who, " adds a term at ", index,
                  ", which is in no box; move the particle, or set the option drop_in_holes");
    case TooSmall:
      return text(who, " hands down a sum with bits below 2^-1138; nest the levels, or scale the terms up");
    case NoSuchComponent:
      return text(who, " adds to component ", fault.component, ", but the field has ", components,
                  "; components count from 0");
    default:
      return text(who, " adds a term at ", index,
                  ", past the drift and reach of this rank's boxes; redistribute the particles, or give the plan a "
                  "larger Reach");
  }
}

}  // namespace SameSum::Impl
