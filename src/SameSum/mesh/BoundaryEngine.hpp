#pragma once

#include <memory>
#include <span>

#include "SameSum/mesh/FieldData.hpp"
#include "SameSum/support/Choices.hpp"

namespace SameSum::Impl {

struct BoundarySettings {
  Margin src;
  Margin dst;
  Strategy strategy;
  Transport transport;
  unsigned nodal;
};

/// What a BoundaryPlan does, without the types of its fields. Copies share their state.
template <class Exec>
class BoundaryEngine {
 public:
  BoundaryEngine(const Exec& exec, std::shared_ptr<const LayoutData> layout, const BoundarySettings& settings);

  /// Returns the number to finish the exchange by.
  [[nodiscard]] int start(const Exec& exec, std::span<const FieldPart> fields, Op op) const;
  void finish(int exchange) const;

  [[nodiscard]] std::size_t bytes() const;

 private:
  struct State;
  [[nodiscard]] State& state() const;

  std::shared_ptr<State> state_;
};

}  // namespace SameSum::Impl
