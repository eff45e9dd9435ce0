#pragma once

#include <cstdio>
#include <optional>
#include <tuple>
#include <utility>

#include "SameSum/mesh/ExchangeEngine.hpp"
#include "SameSum/mesh/Field.hpp"

// What all exchanges share. Each has a form that starts it, and returns while its messages travel. Until finish(),
// leave alone the points that it reads or writes. All ranks start a plan's exchanges in the same order.
//
// `fields` is a Field, a std::vector of them, or a std::tie of any; together they share one message per neighbour.
// The work is ordered on `exec`, and may still be running on return.
namespace SameSum {

/// An exchange in flight. It keeps its plan and fields alive. Dropping it finishes it, so that no term is lost.
template <ExecutionSpace Exec = Kokkos::DefaultExecutionSpace>
class PendingExchange {
 public:
  PendingExchange() = default;
  PendingExchange(const Impl::ExchangeEngine<Exec>& engine, int exchange) : engine_(engine), exchange_(exchange) {}
  PendingExchange(PendingExchange&& other) noexcept
      : engine_(std::exchange(other.engine_, std::nullopt)), exchange_(other.exchange_) {}
  PendingExchange& operator=(PendingExchange&& other) noexcept {
    PendingExchange taken(std::move(other));
    std::swap(engine_, taken.engine_);
    std::swap(exchange_, taken.exchange_);
    return *this;
  }
  ~PendingExchange() {
    try {
      if (engine_) finish();
    } catch (const std::exception& error) {
      std::fprintf(stderr, "%s\n", error.what());
    }
  }

  /// Collective. Waits for the messages and launches the remaining work, on the instance that started the exchange.
  void finish() {
    if (!engine_) Impl::fail("PendingExchange::finish", "no exchange is in flight; start one first");
    std::exchange(engine_, std::nullopt)->finish(exchange_);
  }

 private:
  std::optional<Impl::ExchangeEngine<Exec>> engine_;
  int exchange_ = 0;
};

namespace Impl {

template <class Exec, int Dim, class T, class Space>
std::array<FieldPart, 1> parts_of(const Field<T, Dim, Space>& field) {
  return {part_for<Exec>(field)};
}

template <class Exec, int Dim, class... Fields>
auto parts_of(const std::tuple<Fields...>& fields) {
  return std::apply([](const auto&... field) { return std::array{parts_of<Exec, Dim>(field)[0]...}; }, fields);
}

template <class Exec, int Dim, class T, class Space>
std::vector<FieldPart> parts_of(const std::vector<Field<T, Dim, Space>>& fields) {
  std::vector<FieldPart> parts;
  parts.reserve(fields.size());
  for (const auto& field : fields) parts.push_back(part_for<Exec>(field));
  return parts;
}

/// Starts an exchange with the pair `pair_at(n)` for each n below `count`.
template <class Exec, class PairAt>
PendingExchange<Exec> start_exchange(const Exec& exec, const ExchangeEngine<Exec>& engine, Verb verb, Op op,
                                     std::size_t count, const PairAt& pair_at) {
  std::vector<FieldPair> pairs;
  pairs.reserve(count);
  for (std::size_t n = 0; n < count; ++n) pairs.push_back(pair_at(n));
  return {engine, engine.start(exec, verb, pairs, op)};
}

/// The value types of a Field, or of a std::vector or std::tie of them.
template <class Fields>
struct ValuesOf {
  using type = std::tuple<typename Fields::value_type>;
};
template <class One>
struct ValuesOf<std::vector<One>> : ValuesOf<One> {};
template <class... Fields>
struct ValuesOf<std::tuple<Fields...>> {
  using type = std::tuple<typename std::remove_cvref_t<Fields>::value_type...>;
};

}  // namespace Impl

}  // namespace SameSum
