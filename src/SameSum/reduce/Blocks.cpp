#include "SameSum/reduce/Blocks.hpp"

#include <algorithm>
#include <numeric>

#include "SameSum/support/Error.hpp"

namespace SameSum::Impl {

void require_one_shape(const char* call, const Axes& a, const Axes& b) {
  const auto shape_of = [](const Axes& axes) {
    std::string shape;
    for (int axis = 0; axis < axes.count; ++axis) shape += text(axis > 0 ? "," : "", axes.extent[axis]);
    return shape;
  };
  if (!std::equal(a.extent, a.extent + a.count, b.extent, b.extent + b.count))
    fail(call, "the two sides have the shapes (", shape_of(a), ") and (", shape_of(b), "); give both the same");
}

void simplify(std::span<Axes> views) {
  const Axes given[] = {views.front(), views.back()};
  std::array<int, Axes::most> order{};
  std::iota(order.begin(), order.end(), 0);
  std::sort(order.begin(), order.end(), [&](int a, int b) { return given[0].stride[a] < given[0].stride[b]; });

  for (Axes& view : views) view = {{1, 1, 1, 1, 1, 1, 1, 1}, {}, 0};
  for (const int axis : order) {
    if (given[0].extent[axis] == 1) continue;
    const int last = views[0].count - 1;
    bool joins = last >= 0;
    for (std::size_t v = 0; v < views.size() && joins; ++v)
      joins = given[v].stride[axis] == views[v].stride[last] * views[v].extent[last];
    for (std::size_t v = 0; v < views.size(); ++v) {
      if (!joins) views[v].stride[views[v].count++] = given[v].stride[axis];
      views[v].extent[views[v].count - 1] *= given[v].extent[axis];
    }
  }
}

}  // namespace SameSum::Impl
