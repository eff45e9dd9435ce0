#pragma once

#include <memory>
#include <optional>
#include <span>

#include "SameSum/mesh/MeshOperation.hpp"

namespace SameSum::Impl {

/// What the plans of all exchanges do, without the types of their fields. Copies share their state.
template <class Exec>
class ExchangeEngine {
 public:
  /// An operation to build the tables of at once, for x fastest in memory.
  struct Expected {
    Verb verb;
    unsigned nodal;
  };

  /// Collective.
  ExchangeEngine(const char* call, const Exec& exec, const std::shared_ptr<const LayoutData>& coarse,
                 const std::shared_ptr<const LayoutData>& fine, const ExchangeSettings& settings,
                 const std::optional<Expected>& expected);

  /// Collective. Gives the plan the memory of a flux register, which each reflux empties.
  void add_flux_store(const char* call, const Exec& exec, const ValueType& type, int components) const;
  [[nodiscard]] FieldPart flux_store(const char* call) const;
  void clear_flux_store(const char* call, const Exec& exec) const;

  /// Returns the number to finish the exchange by.
  [[nodiscard]] int start(const Exec& exec, Verb verb, std::span<const FieldPair> pairs, Op op) const;
  void finish(int exchange) const;

  [[nodiscard]] const ExchangeSettings& settings(const char* call) const;
  [[nodiscard]] std::size_t bytes() const;

 private:
  struct State;

  std::shared_ptr<State> state_;
};

}  // namespace SameSum::Impl
