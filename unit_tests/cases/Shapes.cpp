#include "cases/Mesh.hpp"

namespace Cases {
namespace {

template <int Order = 0, int Dim, class Field>
void deposit_with_order(const Request& request, const SameSum::Layout<Dim>& layout, const Field& field) {
  if constexpr (Order < 4)
    if (request.order > Order) return deposit_with_order<Order + 1>(request, layout, field);

  using Table = Kokkos::View<double**, Kokkos::LayoutRight>;
  std::vector<Kokkos::View<double*>> storage;
  std::vector<SameSum::Particles<double, double, Table::memory_space>> lists;
  for (const int box : layout.local_boxes()) {
    std::vector<double> positions;
    std::vector<double> weights;
    for (const Particle& particle : request.particles) {
      if (particle.box != box) continue;
      positions.insert(positions.end(), particle.position.begin(), particle.position.end());
      weights.push_back(particle.weight);
    }
    const Table table(storage.emplace_back(Tests::to_device(positions)).data(), weights.size(), Dim);
    lists.emplace_back(table, storage.emplace_back(Tests::to_device(weights)));
  }
  const Tests::Exec exec;
  SameSum::DepositPlan plan(exec, layout, {array_of<double, Dim>(request.origin), array_of<double, Dim>(request.spacing)},
                            SameSum::BSpline<Order>{}, deposit_options<Dim>(request));
  SameSum::deposit(exec, plan, lists, field);
}

}  // namespace

Rows deposit(const Request& request) {
  return on_mesh(request, [&](const auto& layout, const auto& field) { deposit_with_order(request, layout, field); });
}

}  // namespace Cases
