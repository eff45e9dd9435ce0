#pragma once

#include <array>

#include "SameSum/particles/HostReader.hpp"

namespace SameSum::Impl {

/// Calls `visit.operator()<Dim, Order>()`.
template <int Shape = 0, class Visit>
void with_shape(int dimensions, int order, const Visit& visit) {
  constexpr int orders = 5;
  if (Shape == (dimensions - 1) * orders + order) return visit.template operator()<Shape / orders + 1, Shape % orders>();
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
  static constexpr bool may_exceed_scratch = false;
  HostReader reader;

  bool read_on_host(const Target& target, const List& list, std::int64_t i, std::int64_t particle, Located& located) const;
  [[nodiscard]] double weight_of(const Job& job, const List& list, const Request& request) const;

  KOKKOS_FUNCTION bool read([[maybe_unused]] const Target& target, [[maybe_unused]] const List& list, [[maybe_unused]] std::int64_t i,
                            [[maybe_unused]] std::int64_t particle, [[maybe_unused]] Located& located) const {
    KOKKOS_IF_ON_HOST((return read_on_host(target, list, i, particle, located);))
    KOKKOS_IF_ON_DEVICE((return false;))
  }

  template <class Outlet>
  KOKKOS_FUNCTION void probe(const Job& job, const List& list, const Request& request, const Located& /*unused*/, Outlet& outlet) const {
    KOKKOS_IF_ON_HOST((outlet.add({}, weight_of(job, list, request));))
  }

  template <class Outlet>
  KOKKOS_FUNCTION void all_terms(const Job& job, const List& list, const Request& request, const Located& located, int /*thread*/, Outlet& outlet) const {
    KOKKOS_IF_ON_HOST((const SplineTermList terms(reader.dimensions, reader.order, weight_of(job, list, request), located, request.nodal);
                       for (int n = 0; n < terms.count; ++n) outlet.add(terms.entries[n].point, terms.entries[n].term);))
  }

  template <class Outlet>
  KOKKOS_FUNCTION void some_terms(const Job& job, const List& list, const Request& request, const Located& located, int /*first*/, int /*step*/, Outlet& outlet) const {
    all_terms(job, list, request, located, 0, outlet);
  }
};

}  // namespace SameSum::Impl
