#include "SameSum/particles/Coloring.hpp"

#include <KokkosGraph_Distance1Color.hpp>
#include <KokkosKernels_Handle.hpp>
#include <limits>

#include "SameSum/support/Error.hpp"

namespace SameSum::Impl {

std::vector<std::vector<int>> color_classes(const std::vector<std::vector<int>>& neighbors) {
  if (neighbors.empty()) return {};
  std::vector<int> rows{0};
  std::vector<int> entries;
  for (const auto& list : neighbors) {
    entries.insert(entries.end(), list.begin(), list.end());
    if (entries.size() > std::numeric_limits<int>::max())
      fail("DepositPlan", "Coloring is past its limit of 2^31 pairs of neighbouring tiles; use Strategy::Auto");
    rows.push_back(static_cast<int>(entries.size()));
  }

  using Host = Kokkos::DefaultHostExecutionSpace;
  using Array = Kokkos::View<const int*, Kokkos::Device<Host, Kokkos::HostSpace>>;
  KokkosKernels::Experimental::KokkosKernelsHandle<int, int, double, Host, Kokkos::HostSpace, Kokkos::HostSpace> handle;
  // The parallel deterministic algorithms can return an invalid colouring.
  handle.create_graph_coloring_handle(KokkosGraph::COLORING_SERIAL);
  const auto count = static_cast<int>(neighbors.size());
  KokkosGraph::Experimental::graph_color(&handle, count, count, Array(rows.data(), rows.size()),
                                         Array(entries.data(), entries.size()));

  const auto colors = handle.get_graph_coloring_handle()->get_vertex_colors();
  std::vector<std::vector<int>> classes;
  for (int vertex = 0; vertex < count; ++vertex) {
    classes.resize(std::max<std::size_t>(classes.size(), colors(vertex)));
    classes[colors(vertex) - 1].push_back(vertex);
  }
  return classes;
}

}  // namespace SameSum::Impl
