#include "two_stream/Electrons.hpp"

#include <numeric>

#include "common/Runtime.hpp"

namespace TwoStream {

using OnHost = Kokkos::View<Electron*, Kokkos::HostSpace, Kokkos::MemoryUnmanaged>;

std::vector<Electron> Electrons::on_host() const {
  std::vector<Electron> copy(size());
  Kokkos::deep_copy(OnHost(copy.data(), copy.size()), all);
  return copy;
}

void Electrons::distribute(const std::vector<Electron>& given, const std::vector<int>& rank_of_cell) {
  const int ranks = Examples::world_size();
  const auto starts_of = [](const std::vector<int>& counts) {
    std::vector<int> starts(counts.size() + 1);
    std::partial_sum(counts.begin(), counts.end(), starts.begin() + 1);
    return starts;
  };
  const auto rank_of = [&](const Electron& electron) { return rank_of_cell.at(static_cast<int>(electron.x)); };
  std::vector<int> leaving(ranks);
  std::vector<int> arriving(ranks);
  for (const Electron& electron : given) ++leaving[rank_of(electron)];
  MPI_Alltoall(leaving.data(), 1, MPI_INT, arriving.data(), 1, MPI_INT, MPI_COMM_WORLD);

  std::vector<Electron> sent(given.size());
  auto next = starts_of(leaving);
  for (const Electron& electron : given) sent[next[rank_of(electron)]++] = electron;
  std::vector<Electron> received(starts_of(arriving).back());
  // An electron travels as a pair of doubles.
  MPI_Alltoallv(sent.data(), leaving.data(), starts_of(leaving).data(), MPI_C_DOUBLE_COMPLEX, received.data(),
                arriving.data(), starts_of(arriving).data(), MPI_C_DOUBLE_COMPLEX, MPI_COMM_WORLD);
  Kokkos::realloc(Kokkos::WithoutInitializing, all, received.size());
  Kokkos::deep_copy(all, OnHost(received.data(), received.size()));
}

}  // namespace TwoStream
