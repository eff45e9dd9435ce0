#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <vector>

#include "SameSum/geometry/Layout.hpp"
#include "SameSum/geometry/Walls.hpp"
#include "support/Soak.hpp"

namespace Tests {

using Examples::Random;
using Index = std::array<std::int64_t, 3>;
using Triple = std::array<int, 3>;

/// A product that cannot be fused into a later sum.
inline double times(double a, double b) {
  const volatile double product = a * b;
  return product;
}

/// A layout and the shape of a field on it, with a dimension that is chosen at run time.
struct TestMesh {
  int dimensions = 3;
  SameSum::Box<3> domain;
  std::array<bool, 3> periodic{};
  std::vector<SameSum::Box<3>> boxes;
  std::vector<int> owners;  // before they are wrapped onto the ranks
  SameSum::Widths<3> ghosts;
  std::vector<SameSum::Centering> centering{SameSum::Centering::cell()};

  /// Uneven boxes that cover a small domain, which is often near the limits of int.
  static TestMesh random(Random& random, int dimensions, int most_cells);
  /// A periodic cube in equal boxes.
  static TestMesh cube(int cells, int box);

  void recut(Random& random);
  /// Takes out up to `most` boxes, but never all.
  void make_holes(Random& random, int most);
  /// The same boxes on a finer level, whose domain starts elsewhere.
  [[nodiscard]] TestMesh refined(Random& random, const Triple& ratio) const;

  [[nodiscard]] int components() const { return static_cast<int>(centering.size()); }
  /// A centring with room for every component.
  [[nodiscard]] SameSum::Centering storage() const;
  [[nodiscard]] std::int64_t cells(int d) const { return std::int64_t{domain.hi[d]} - domain.lo[d] + 1; }
  [[nodiscard]] Index wrapped(Index point) const;
  [[nodiscard]] bool holds(int box, int component, const SameSum::Widths<3>& widths, const Index& point) const;
  struct Landing {
    enum Fate { Kept, Dropped, Removed };
    Index point;  // not wrapped
    double sign;
    Fate fate;
  };
  /// Where walls send a term. It stays behind a wall that it first meets with no rule.
  [[nodiscard]] Landing folded(const Index& point, int component, const SameSum::Walls<3>& walls) const;

  // For a mesh that is as fine as `coarse`, or finer.
  [[nodiscard]] double cells_in_one_of(const TestMesh& coarse) const;
  /// The points whose mean is a coarse one, z slowest.
  [[nodiscard]] std::vector<Index> points_under(const TestMesh& coarse, const Index& point,
                                                SameSum::Centering shape) const;
  /// The coarse points that share a point, with weights that add up to 1.
  [[nodiscard]] std::vector<std::pair<Index, double>> shares_of(const Index& point, const TestMesh& coarse,
                                                                SameSum::Centering shape) const;

  /// The points of one component of a box in the order of its memory, ghosts included.
  [[nodiscard]] std::vector<Index> points_of(int box) const;

  /// Calls `visit(box, component, point, place)` for every stored value, where `place` counts within the box.
  template <class Visit>
  void for_each_value(const Visit& visit) const {
    for (int box = 0; box < static_cast<int>(boxes.size()); ++box) {
      const auto points = points_of(box);
      std::size_t place = 0;
      for (int component = 0; component < components(); ++component)
        for (const Index& point : points) visit(box, component, point, place++);
    }
  }

  template <class T, class Make>
  [[nodiscard]] std::vector<std::vector<T>> filled(const Make& make) const {
    std::vector<std::vector<T>> values(boxes.size());
    for_each_value([&](int box, int, const Index&, std::size_t) { values[box].push_back(static_cast<T>(make())); });
    return values;
  }

  struct Copy {
    int box;
    std::size_t place;
  };
  /// The copy that owns each valid point, by component and wrapped index.
  [[nodiscard]] std::map<std::pair<int, Index>, Copy> owners_of_points() const;

  /// Collective.
  template <int Dim>
  [[nodiscard]] SameSum::Layout<Dim> layout() const;
};

template <int Dim, class T>
std::array<T, Dim> first_of(const std::array<T, 3>& all) {
  std::array<T, Dim> some{};
  for (int d = 0; d < Dim; ++d) some[d] = all[d];
  return some;
}

template <int Dim>
SameSum::Widths<Dim> first_of(const SameSum::Widths<3>& all) {
  return SameSum::Widths<Dim>::per_side(first_of<Dim>(all.low), first_of<Dim>(all.high));
}

/// Calls `visit.operator()<Dim>()`.
template <class Visit>
auto with_dimension(int dimensions, const Visit& visit) {
  if (dimensions == 1) return visit.template operator()<1>();
  if (dimensions == 2) return visit.template operator()<2>();
  return visit.template operator()<3>();
}

template <int Dim>
std::vector<SameSum::Walls<Dim>> first_of(const std::vector<SameSum::Walls<3>>& all) {
  std::vector<SameSum::Walls<Dim>> some;
  some.reserve(all.size());
  for (const auto& each : all) some.emplace_back(first_of<Dim>(each.low), first_of<Dim>(each.high));
  return some;
}

template <class T, class Source>
std::vector<T> rough_values(Source&& random, std::size_t count, int spread) {
  std::vector<T> values(count);
  for (T& value : values) value = static_cast<T>(random.rough(spread));
  return values;
}

/// From zero up to `most` on each side, with the extremes more likely.
SameSum::Widths<3> widths_up_to(Random& random, const SameSum::Widths<3>& most, int dimensions);
SameSum::Centering random_centering(Random& random, int dimensions);
std::vector<SameSum::Walls<3>> random_walls(Random& random, int components);
/// 2 or 4 in most directions.
Triple random_ratio(Random& random, int dimensions);

}  // namespace Tests
