#include "SameSum/particles/HostSplineSource.hpp"

namespace SameSum::Impl {

// NOLINTNEXTLINE(cppcoreguidelines-pro-type-member-init): only the entries that are added are read
SplineTermList::SplineTermList(int dimensions, int order, double weight, const Located& located, unsigned nodal) {
  with_shape(dimensions, order, [&]<int Dim, int Order>() { SplineTerms<Dim, Order>::some(weight, located, nodal, 0, 1, *this); });
}

bool HostSplineSource::read_on_host(const Target& target, const List& list, std::int64_t i, std::int64_t particle, Located& located) const {
  std::array<double, 4> values{};
  bool is_active = false;
  reader.load(&list, target.frame, i, 1, 0, 1, {values.data(), 1, &is_active});
  double raw[3] = {};
  std::copy_n(values.begin(), reader.dimensions, raw);
  return is_active && locate_or_report<3>(target, raw, reader.is_in_cells, particle, located);
}

double HostSplineSource::weight_of(const Job& job, const List& list, const Request& request) const {
  std::array<double, 4> values{};
  bool is_active = false;
  reader.load(&list, job.target.frame, request.index, 1, request.component, 1, {values.data(), 1, &is_active});
  return values[reader.dimensions];
}

}  // namespace SameSum::Impl
