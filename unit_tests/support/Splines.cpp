#include "support/Splines.hpp"

namespace Tests {
namespace {

template <int Order = 0, class Visit>
SameSum::DepositReport with_spline(int order, const Visit& visit) {
  if constexpr (Order < 4)
    if (order > Order) return with_spline<Order + 1>(order, visit);
  return visit(SameSum::BSpline<Order>{});
}

}  // namespace

template <class T, int Dim>
SameSum::DepositReport deposit_spline(int order, const SameSum::Layout<Dim>& layout,
                                      const SameSum::Geometry<Dim>& geometry,
                                      const SameSum::DepositOptions<Dim>& options,
                                      const std::vector<HostParticles>& lists, bool has_one_list,
                                      const SameSum::Field<T, Dim>& field, SameSum::Op op) {
  std::vector<Kokkos::View<double*>> storage;
  const auto table_of = [&](const std::vector<double>& values, std::size_t columns) {
    return Kokkos::View<double**, Kokkos::LayoutRight>(storage.emplace_back(to_device(values)).data(),
                                                       values.size() / columns, columns);
  };
  std::vector<SameSum::Particles<double, double, Exec::memory_space>> particles;
  particles.reserve(lists.size());
  for (const HostParticles& list : lists)
    particles.emplace_back(table_of(list.positions, Dim), table_of(list.weights, field.component_count()));
  return with_spline(order, [&](auto shape) {
    SameSum::DepositPlan plan(Exec(), layout, geometry, shape, options);
    return has_one_list ? SameSum::deposit(Exec(), plan, particles.front(), field, op)
                        : SameSum::deposit(Exec(), plan, particles, field, op);
  });
}

#define INSTANTIATE(T, Dim)                                                                                 \
  template SameSum::DepositReport deposit_spline(                                                           \
      int, const SameSum::Layout<Dim>&, const SameSum::Geometry<Dim>&, const SameSum::DepositOptions<Dim>&, \
      const std::vector<HostParticles>&, bool, const SameSum::Field<T, Dim>&, SameSum::Op);
INSTANTIATE(float, 1)
INSTANTIATE(float, 2)
INSTANTIATE(float, 3)
INSTANTIATE(double, 1)
INSTANTIATE(double, 2)
INSTANTIATE(double, 3)

}  // namespace Tests
