#pragma once

#include "support/HostBoxes.hpp"

namespace Tests {

/// Particles on the host: Dim coordinates for each, and one weight for each component.
struct HostParticles {
  std::vector<double> positions;
  std::vector<double> weights;
};

/// One deposit with an order that is chosen at run time. It is compiled once for the tests and the driver.
/// `lists` has an entry for each local box, or if `has_one_list`, one for the rank.
template <class T, int Dim>
SameSum::DepositReport deposit_spline(int order, const SameSum::Layout<Dim>& layout,
                                      const SameSum::Geometry<Dim>& geometry,
                                      const SameSum::DepositOptions<Dim>& options,
                                      const std::vector<HostParticles>& lists, bool has_one_list,
                                      const SameSum::Field<T, Dim>& field, SameSum::Op op);

}  // namespace Tests
