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

template <class T>
Kokkos::View<T*> values_of(const Request& request, std::size_t first, std::size_t last) {
  return Tests::to_device(std::vector<T>(request.values.begin() + first, request.values.begin() + last));
}

template <class T>
Rows sum_as(const Request& request) {
  const auto start = [&](int rank) { return request.values.size() * rank / Examples::world_size(); };
  const auto own = values_of<T>(request, start(Examples::world_rank()), start(Examples::world_rank() + 1));
  return {{SameSum::sum(Tests::Exec(), MPI_COMM_WORLD, own)}};
}

}  // namespace

Rows sum(const Request& request) { return request.is_float ? sum_as<float>(request) : sum_as<double>(request); }

Rows inclusive_scan(const Request& request) {
  const auto values = Tests::to_device(request.values);
  SameSum::inclusive_scan(Tests::Exec(), values, values);
  return {Tests::to_host(values)};
}

Rows reduce_by_key(const Request& request) {
  const Kokkos::View<int*> keys("keys", request.keys.size());
  const Kokkos::View<double*> sums("sums", request.keys.size());
  const auto runs = SameSum::reduce_by_key(Tests::Exec(), Tests::to_device(request.keys),
                                           Tests::to_device(request.values), keys, sums);
  return {Tests::to_host(Kokkos::View<double*>(sums.data(), runs))};
}

Rows scatter_add(const Request& request) {
  return request.is_float ? scatter_add_as<float>(request) : scatter_add_as<double>(request);
}

}  // namespace Cases
