#pragma once

#include <algorithm>
#include <map>
#include <tuple>

#include "support/TestMesh.hpp"

namespace Tests {

/// sum_boundary by its definition, a point at a time. `is_reversed` gives the wrong order, as a control.
template <class T>
std::vector<std::vector<T>> plain_sum_boundary(const TestMesh& mesh, const std::vector<std::vector<T>>& old,
                                               const SameSum::Widths<3>& src, const SameSum::Widths<3>& dst,
                                               bool is_reversed = false) {
  using Turn = std::tuple<bool, std::int64_t, std::int64_t, std::int64_t>;
  const auto turn_of = [&](int box, int component, const Index& point) {
    const auto& lo = mesh.boxes[box].lo;
    return Turn(!mesh.holds(box, component, 0, point), lo[2] - point[2], lo[1] - point[1], lo[0] - point[0]);
  };
  std::map<std::pair<int, Index>, std::map<Turn, T>> terms;
  mesh.for_each_value([&](int box, int component, const Index& point, std::size_t place) {
    if (mesh.holds(box, component, src, point))
      terms[{component, mesh.wrapped(point)}][turn_of(box, component, point)] = old[box][place];
  });

  auto result = old;
  mesh.for_each_value([&](int box, int component, const Index& point, std::size_t place) {
    if (!mesh.holds(box, component, dst, point)) return;
    auto here = terms[{component, mesh.wrapped(point)}];
    here[turn_of(box, component, point)] = old[box][place];
    std::vector<T> ordered;
    ordered.reserve(here.size());
    for (const auto& term : here) ordered.push_back(term.second);
    if (is_reversed) std::reverse(ordered.begin(), ordered.end());
    T& sum = result[box][place] = ordered.front();
    for (std::size_t n = 1; n < ordered.size(); ++n) sum += ordered[n];
  });
  return result;
}

}  // namespace Tests
