#include "cases/Mesh.hpp"

namespace Cases {
namespace {

template <class T>
Rows scatter_add_as(const Request& request) {
  const Kokkos::View<T*> sums("sums", request.size);
  SameSum::scatter_add(Tests::Exec(), Tests::to_device(request.keys),
                       Tests::to_device(std::vector<T>(request.values.begin(), request.values.end())), sums);
  return converted<double>(std::vector<std::vector<T>>{Tests::to_host(sums)});
}

}  // namespace

Rows scatter_add(const Request& request) {
  return request.is_float ? scatter_add_as<float>(request) : scatter_add_as<double>(request);
}

}  // namespace Cases
