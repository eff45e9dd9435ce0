#pragma once

#include "cases/Requests.hpp"
#include "common/Runtime.hpp"
#include "support/HostBoxes.hpp"

namespace Cases {

template <class T, int Dim, class From>
std::array<T, Dim> array_of(const std::vector<From>& values) {
  std::array<T, Dim> array{};
  for (int d = 0; d < Dim; ++d) array[d] = static_cast<T>(values.at(d));
  return array;
}

template <class To, class From>
std::vector<std::vector<To>> converted(const std::vector<std::vector<From>>& rows) {
  std::vector<std::vector<To>> result;
  result.reserve(rows.size());
  for (const auto& row : rows) result.emplace_back(row.begin(), row.end());
  return result;
}

template <int Dim>
SameSum::Layout<Dim> layout_of(const Request& request, const Boxes& given) {
  const auto box_of = [](const std::array<Numbers, 2>& corners) {
    return SameSum::Box<Dim>{array_of<int, Dim>(corners[0]), array_of<int, Dim>(corners[1])};
  };
  std::vector<SameSum::Box<Dim>> boxes;
  for (const auto& corners : given.corners) boxes.push_back(box_of(corners));
  Numbers owners = given.owners;
  for (int& owner : owners) owner %= Examples::world_size();
  return {MPI_COMM_WORLD, box_of(request.domain), array_of<bool, Dim>(request.periodic), boxes, owners};
}

inline SameSum::Centering centering_of(const Request& request) {
  Numbers nodal = request.nodal;
  nodal.resize(3);
  return SameSum::Centering::nodal_in(nodal[0] != 0, nodal[1] != 0, nodal[2] != 0);
}

template <class T, int Dim>
Tests::DeviceBoxes<T, Dim> on_device(const Request& request, const Boxes& given) {
  return {layout_of<Dim>(request, given), converted<T>(given.data), array_of<int, Dim>(given.ghost),
          centering_of(request)};
}

template <class T, int Dim, class Operation>
Rows on_field(const Request& request, const Operation& operation) {
  const auto boxes = on_device<T, Dim>(request, request.boxes);
  operation(boxes.layout(), boxes.field(centering_of(request)));
  return converted<double>(boxes.gather());
}

/// Calls `operation(layout, field)` with the request's dimension and type, and returns the field's values.
template <int Dim = 1, class Operation>
Rows on_mesh(const Request& request, const Operation& operation) {
  if constexpr (Dim < 3)
    if (request.domain[0].size() > Dim) return on_mesh<Dim + 1>(request, operation);
  return request.is_float ? on_field<float, Dim>(request, operation) : on_field<double, Dim>(request, operation);
}

template <int Dim>
SameSum::DepositOptions<Dim> deposit_options(const Request& request) {
  return {.walls = SameSum::parse_wall(request.walls), .strategy = SameSum::parse_strategy(request.strategy)};
}

}  // namespace Cases
