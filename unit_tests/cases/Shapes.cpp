#include "cases/Mesh.hpp"
#include "support/Splines.hpp"

namespace Cases {

Rows deposit(const Request& request) {
  return on_mesh(
      request, [&]<class T, int Dim>(const SameSum::Layout<Dim>& layout, const SameSum::Field<T, Dim>& field) {
        std::vector<Tests::HostParticles> lists;
        for (const int box : layout.local_boxes()) {
          auto& list = lists.emplace_back();
          for (const Particle& particle : request.particles) {
            if (particle.box != box) continue;
            list.positions.insert(list.positions.end(), particle.position.begin(), particle.position.end());
            list.weights.push_back(particle.weight);
          }
        }
        Tests::deposit_spline<T, Dim>(request.order, layout,
                                      {array_of<double, Dim>(request.origin), array_of<double, Dim>(request.spacing)},
                                      deposit_options<Dim>(request), lists, false, field, SameSum::ADD_DETERMINISTIC);
      });
}

}  // namespace Cases
