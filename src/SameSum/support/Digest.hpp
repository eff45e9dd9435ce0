#pragma once

#include <cstdint>

namespace SameSum::Impl {

/// A running digest of whole numbers, by which ranks check that they were given the same arguments.
class Digest {
 public:
  template <class... Numbers>
  Digest& add(Numbers... numbers) {
    (mix(static_cast<std::uint64_t>(numbers)), ...);
    return *this;
  }

  template <class Range>
  Digest& add_all(const Range& numbers) {
    for (const auto number : numbers) add(number);
    return *this;
  }

  [[nodiscard]] std::uint64_t value() const { return state_; }

 private:
  void mix(std::uint64_t number) {
    state_ = (state_ ^ number) * 0x9e3779b97f4a7c15U;
    state_ ^= state_ >> 29U;
  }

  std::uint64_t state_ = 0x243f6a8885a308d3U;
};

}  // namespace SameSum::Impl
