#pragma once

#include <Kokkos_Core.hpp>
#include <cstdint>
#include <memory>

#include "SameSum/support/Choices.hpp"

namespace SameSum::Impl {

/// A View of rank 1 or 2, without its type.
struct Array {
  void* data;
  std::int64_t rows;
  std::int64_t columns;
  std::int64_t row_stride;
  std::int64_t column_stride;
  bool is_wide;  // 64 bits, and not 32
  bool is_signed;

  template <class T>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION T& at(std::int64_t row, int column = 0) const {
    return static_cast<T*>(data)[row * row_stride + column * column_stride];
  }
};

/// What scatter_add does, without the types of its Views. Copies share their state.
template <class Exec>
class ScatterEngine {
 public:
  ScatterEngine();

  /// Keeps the indices, for add() without them.
  void fix_indices(const Exec& exec, const Array& index, std::int64_t bins) const;
  void add(const Exec& exec, const Array* index, const Array& values, const Array& target, Op op) const;

  [[nodiscard]] std::size_t bytes() const;

 private:
  class State;
  [[nodiscard]] State& state() const;

  std::shared_ptr<State> state_;
};

}  // namespace SameSum::Impl
