#include "cases/Mesh.hpp"

namespace Cases {

Rows sum_boundary(const Request& request) {
  return on_mesh(request, [&]<int Dim>(const SameSum::Layout<Dim>& layout, const auto& field) {
    const Tests::Exec exec;
    SameSum::BoundaryPlan plan(exec, layout,
                               {.src = array_of<int, Dim>(request.src),
                                .dst = array_of<int, Dim>(request.dst),
                                .strategy = SameSum::parse_strategy(request.strategy)});
    SameSum::sum_boundary(exec, plan, field);
  });
}

}  // namespace Cases
