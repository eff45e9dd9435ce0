#pragma once

#include <functional>
#include <map>

#include "support/ExactSum.hpp"
#include "support/HostBoxes.hpp"
#include "support/TestMesh.hpp"

namespace Tests {

using Position = std::array<double, 3>;

/// deposit by its definition: each point's terms are listed, and added by MPFR.
class PlainDeposit {
 public:
  /// `walls` has an entry for each component.
  PlainDeposit(TestMesh mesh, std::vector<SameSum::Walls<3>> walls);

  void add_term(const Index& point, int component, double value);
  /// By the documented formulas.
  void add_spline(int order, const SameSum::Geometry<3>& geometry, const Position& position, int component,
                  double weight);

  /// Moves the terms that are on no box.
  void hand_down(PlainDeposit& coarse, SameSum::Quantity quantity);

  /// On any boxes of the same domain.
  template <class T>
  [[nodiscard]] BoxValues<T> result(const TestMesh& mesh, BoxValues<T> values, std::uint64_t repeat = 1) const {
    mesh.for_each_value([&](int box, int component, const Index& point, std::size_t place) {
      const auto terms = terms_.find({component, mesh.wrapped(point)});
      if (terms != terms_.end() && mesh.holds(box, component, 0, point))
        values[box][place] = exact_sum(terms->second, values[box][place], repeat);
    });
    return values;
  }

  /// By walls, and by the holes of `mesh`.
  [[nodiscard]] std::vector<double> dropped(const TestMesh& mesh) const;

 private:
  TestMesh mesh_;
  std::vector<SameSum::Walls<3>> walls_;
  std::map<std::pair<int, Index>, std::vector<double>> terms_;
  std::vector<std::vector<double>> behind_walls_;
};

/// The weights of a stencil at a phase from 0 to 1, by the documented formulas.
std::vector<double> plain_spline_weights(int order, double phase);

/// A box that holds a cell, or is within `drift` cells of it; negative if there is none.
int box_near(Random& random, const TestMesh& mesh, const Index& cell, int drift);

template <int Dim>
SameSum::DepositOptions<Dim> options_with(const std::vector<SameSum::Walls<3>>& walls, SameSum::Strategy strategy) {
  return {.component_walls = first_of<Dim>(walls), .strategy = strategy};
}

inline constexpr std::array deposit_strategies{SameSum::Strategy::Auto, SameSum::Strategy::Coloring,
                                               SameSum::Strategy::GatherSort};

}  // namespace Tests
