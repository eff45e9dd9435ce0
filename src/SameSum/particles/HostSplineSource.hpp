#pragma once

#include <array>

#include "SameSum/particles/HostReader.hpp"
#include "SameSum/particles/SplineSource.hpp"

namespace SameSum::Impl {

/// Calls `visit.operator()<Dim, Order>()`.
template <int Shape = 0, class Visit>
void with_shape(int dimensions, int order, const Visit& visit) {
  constexpr int orders = 5;
  if (Shape == (dimensions - 1) * orders + order)
    return visit.template operator()<Shape / orders + 1, Shape % orders>();
  if constexpr (Shape + 1 < 3 * orders) with_shape<Shape + 1>(dimensions, order, visit);
}

/// One particle's terms.
struct SplineTermList {
  struct Entry {
    Point point;
    double term;
  };

  SplineTermList(int dimensions, int order, double weight, const Located& located, unsigned nodal);
  KOKKOS_FUNCTION void add(const Point& point, double term) { entries[count++] = {point, term}; }

  Entry entries[125];
  int count = 0;
};

/// SplineSource through a HostReader, so that one compiled copy of the general kernels serves every shape and list
/// on the host, where those kernels are not the default.
struct HostSplineSource {
  using List = char;
  static constexpr int dimensions = 3;
  static constexpr int shares = 1;
  static constexpr bool has_records = false;
  static constexpr bool weaves = false;
  static constexpr bool may_exceed_scratch = false;
  static constexpr int teams_per_processor = 1;
  static constexpr int window_words = wide_window_words;
  static constexpr int headroom = 13;
  static constexpr int room_above = 2;
  static constexpr int depth = spline_depth(3, 3);
  static constexpr int least_limbs = 4;
  HostReader reader;

  using Cursor = RequestCursor<List>;

  [[nodiscard]] KOKKOS_FUNCTION Loaded copy_of([[maybe_unused]] const Frame& frame, [[maybe_unused]] const List& list,
                                               [[maybe_unused]] std::int64_t i, [[maybe_unused]] int component) const {
    double values[4] = {};
    Loaded copy{};
    KOKKOS_IF_ON_HOST((reader.load(&list, frame, i, 1, component, 1, {values, 1, &copy.is_active});))
    for (int d = 0; d < reader.dimensions; ++d) copy.raw[d] = values[d];
    copy.weight = values[reader.dimensions];
    return copy;
  }

  KOKKOS_FUNCTION bool read(const Target& target, const List& list, std::int64_t i, std::int64_t particle,
                            Located& located) const {
    const Loaded copy = copy_of(target.frame, list, i, 0);
    return copy.is_active && locate_or_report<3>(target, copy.raw, reader.is_in_cells, particle, located);
  }

  static KOKKOS_FUNCTION Cursor cursor_at(const List& list, const Request& first) { return {&list, first}; }

  [[nodiscard]] KOKKOS_FUNCTION Loaded load(const Frame& frame, const Cursor& cursor, int n) const {
    return copy_of(frame, *cursor.list, cursor.first.index + n, cursor.first.component);
  }

  [[nodiscard]] KOKKOS_FUNCTION bool is_in_cells() const { return reader.is_in_cells; }

  KOKKOS_FUNCTION void probe(const Job& job, const ListHeader& /*unused*/, const List& list, const Request& request,
                             ProbeOutlet& outlet) const {
    outlet.add({}, copy_of(job.target.frame, list, request.index, request.component).weight);
  }

  template <class Outlet>
  KOKKOS_FUNCTION void all_terms(const Job& /*unused*/, [[maybe_unused]] const Cursor& cursor, int /*n*/,
                                 [[maybe_unused]] const Located& located, [[maybe_unused]] double weight,
                                 int /*thread*/, [[maybe_unused]] Outlet& outlet) const {
    KOKKOS_IF_ON_HOST(
        (const SplineTermList terms(reader.dimensions, reader.order, weight, located, cursor.first.nodal);
         for (int n = 0; n < terms.count; ++n) outlet.add(terms.entries[n].point, terms.entries[n].term);))
  }

  template <class Outlet>
  KOKKOS_FUNCTION void some_terms(const Job& job, const List& list, const Request& request, const Located& located,
                                  int /*first*/, int /*step*/, Outlet& outlet) const {
    all_terms(job, {&list, request}, 0, located,
              copy_of(job.target.frame, list, request.index, request.component).weight, 0, outlet);
  }
};

}  // namespace SameSum::Impl
