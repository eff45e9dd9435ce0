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

Rows fill_boundary(const Request& request) {
  return on_mesh(request, [&](const auto& layout, const auto& field) {
    const Tests::Exec exec;
    SameSum::BoundaryPlan plan(exec, layout, {.strategy = SameSum::parse_strategy(request.strategy)});
    SameSum::fill_boundary(exec, plan, field);
  });
}

Rows parallel_add(const Request& request) {
  return on_mesh(request,
                 [&]<class T, int Dim>(const SameSum::Layout<Dim>& layout, const SameSum::Field<T, Dim>& field) {
                   const Tests::Exec exec;
                   const auto from = on_device<T, Dim>(request, request.from);
                   SameSum::TransferPlan plan(exec, layout, from.layout(),
                                              {.src = array_of<int, Dim>(request.src),
                                               .dst = array_of<int, Dim>(request.dst),
                                               .strategy = SameSum::parse_strategy(request.strategy)});
                   SameSum::parallel_add(exec, plan, field, from.field(centering_of(request)));
                 });
}

}  // namespace Cases
