#pragma once

#include <memory>

#include "SameSum/exchange/Rule.hpp"
#include "SameSum/geometry/Walls.hpp"
#include "SameSum/mesh/FieldData.hpp"

// What each exchange asks of its plan and its fields, and which rule it follows.
namespace SameSum::Impl {

enum class Verb {
  SumBoundary,
  FillBoundary,
  OverrideSync,
  ParallelAdd,
  ParallelCopy,
  SumFineToCoarse,
  AverageDown,
  AddCoarseFlux,
  AddFineFlux,
  Reflux,
};

/// The name of the public call.
const char* name_of(Verb verb);

/// The options of a plan.
struct ExchangeSettings {
  Margin src{};
  Margin dst{};
  WallRules walls{};
  Quantity quantity = Quantity::Density;
  bool drop_in_holes = false;
  Strategy strategy = Strategy::Auto;
  Transport transport = Transport::Auto;

  void check(const char* call, const Refinement& levels) const;
  [[nodiscard]] std::uint64_t digest() const;
};

/// What one field gives another, or itself.
struct FieldPair {
  FieldPart to;
  FieldPart from;
  Margin dst{};  // the ghost layers that are written
  double factor = 1;
};

/// All that shapes a program, besides its plan.
struct Pattern {
  Verb verb;
  unsigned nodal;
  AxisOrder order;
  Op op;
  Margin dst;
  Walls<3> walls;

  /// Of one component of a pair.
  static Pattern of(Verb verb, Op op, const ExchangeSettings& settings, const FieldPair& pair, int component);

  friend bool operator==(const Pattern&, const Pattern&) = default;
};

/// Throws, on every rank alike, if a pair does not suit the call or the plan.
void check_pair(Verb verb, const Refinement& levels, const ExchangeSettings& settings, const FieldPair& pair);

/// Throws, perhaps on some ranks only, if the layouts do not suit the pattern. The rule refers to `levels`.
std::unique_ptr<Rule> rule_for(const Pattern& pattern, const Refinement& levels, const ExchangeSettings& settings);

}  // namespace SameSum::Impl
