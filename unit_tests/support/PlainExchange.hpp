#pragma once

#include <algorithm>
#include <map>
#include <tuple>

#include "support/HostBoxes.hpp"
#include "support/TestMesh.hpp"

// The exchanges by their definitions, a point at a time.
namespace Tests {

struct PlainSum {
  SameSum::Widths<3> src{};
  SameSum::Widths<3> dst{};
  std::vector<SameSum::Walls<3>> walls{};  // none, or of each component
  SameSum::Quantity quantity = SameSum::Quantity::Density;
  bool is_reversed = false;  // the wrong order, as a control

  /// The weights of the values of one box that make a term, in their order.
  struct Recipe {
    int box;
    std::vector<std::pair<std::size_t, double>> parts{};
    double scale = 1;
  };
  /// For each value of `to`, its terms in order. Those that are not written have none. A term of box -1 is the old
  /// value, and one of box -2 is zero.
  [[nodiscard]] std::vector<std::vector<std::vector<Recipe>>> recipes(const TestMesh& to, const TestMesh& from) const;

  /// sum_boundary if `to` and `from` are one object.
  template <class T>
  [[nodiscard]] BoxValues<T> operator()(const TestMesh& to, const BoxValues<T>& old, const TestMesh& from,
                                        const BoxValues<T>& given) const {
    const auto all = recipes(to, from);
    auto result = old;
    to.for_each_value([&](int box, int, const Index&, std::size_t place) {
      bool is_first = true;
      for (const Recipe& recipe : all[box][place]) {
        const T term = recipe.box == -1 ? old[box][place] : recipe.box == -2 ? T{} : term_of(recipe, given[recipe.box]);
        result[box][place] = std::exchange(is_first, false) ? term : result[box][place] + term;
      }
    });
    return result;
  }

  template <class T>
  static T term_of(const Recipe& recipe, const std::vector<T>& values) {
    if constexpr (std::is_floating_point_v<T>) {
      double sum = -0.0;
      for (const auto& [place, weight] : recipe.parts) sum += times(weight, values[place]);
      return static_cast<T>(times(sum, recipe.scale));
    } else {
      return recipe.scale < 0 ? -values[recipe.parts[0].first] : values[recipe.parts[0].first];
    }
  }
};

template <class T>
BoxValues<T> plain_sum_boundary(const TestMesh& mesh, const BoxValues<T>& old, const SameSum::Widths<3>& src,
                                const SameSum::Widths<3>& dst, bool is_reversed = false) {
  return PlainSum{.src = src, .dst = dst, .is_reversed = is_reversed}(mesh, old, mesh, old);
}

/// average_down, or parallel_copy at a ratio of 1, or override_sync for one mesh. With `spares_valid`, fill_boundary.
template <class T>
BoxValues<T> plain_copy(const TestMesh& to, BoxValues<T> values, const TestMesh& from, const BoxValues<T>& given,
                        const SameSum::Widths<3>& dst, bool spares_valid = false) {
  const auto owners = from.owners_of_points();
  to.for_each_value([&](int box, int component, const Index& point, std::size_t place) {
    if (!to.holds(box, component, dst, point) || (spares_valid && to.holds(box, component, 0, point))) return;
    PlainSum::Recipe mean{0};
    std::vector<T> covered;
    for (const Index& under : from.points_under(to, point, to.centering[component])) {
      const auto owner = owners.find({component, from.wrapped(under)});
      if (owner == owners.end()) return;
      mean.parts.emplace_back(covered.size(), 1);
      covered.push_back(given[owner->second.box][owner->second.place]);
    }
    mean.scale = 1.0 / static_cast<double>(covered.size());
    values[box][place] = PlainSum::term_of(mean, covered);
  });
  return values;
}

}  // namespace Tests
