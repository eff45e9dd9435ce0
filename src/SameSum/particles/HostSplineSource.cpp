#include "SameSum/particles/HostSplineSource.hpp"

namespace SameSum::Impl {

// NOLINTNEXTLINE(cppcoreguidelines-pro-type-member-init): only the entries that are added are read
SplineTermList::SplineTermList(int dimensions, int order, double weight, const Located& located, unsigned nodal) {
  with_shape(dimensions, order,
             [&]<int Dim, int Order>() { SplineTerms<Dim, Order>::some(weight, located, nodal, 0, 1, *this); });
}

}  // namespace SameSum::Impl
