#pragma once

#include <array>
#include <atomic>
#include <vector>

#include "SameSum/particles/Target.hpp"

namespace SameSum::Impl {

/// One host thread's way into the pages. Threads take turns at a block, since one lock is cheaper than an atomic for
/// each digit.
class HostWriter {
 public:
  /// There is a lock for each slot, and one for what is dropped.
  void start(const Target& target, std::atomic<bool>* locks) {
    target_ = &target;
    locks_ = locks;
  }
  [[nodiscard]] const Target& target() const { return *target_; }

  /// `particle` is named in any error.
  void add_term(const Point& point, int component, double term, std::int64_t particle) const;
  void add_sum(const Point& point, int component, const Scaled<3>& sum) const;

  /// Adds `sum_at(n)` to point n of the span. The sums are all doubles, under ADD_ATOMIC, or all Scaled<3> with one
  /// position.
  template <class SumAt>
  void add_sums(const Span& span, int component, const SumAt& sum_at) {
    const int count = span.points();
    std::uint64_t* __restrict digits = digits_.data();
    if constexpr (std::is_same_v<decltype(sum_at(0)), double>) {
      for (int n = 0; n < count; ++n) digits[n] = Kokkos::bit_cast<std::uint64_t>(sum_at(n));
      add_digits(span, component, plain_limb, 1);
    } else {
      std::uint64_t any[digit_count] = {};
      const int position = sum_at(0).position;
      for (int n = 0; n < count; ++n) {
        const auto number = digits_of(Scaled<3>{sum_at(n).value, position});
        for (int d = 0; d < digit_count; ++d) any[d] |= digits[d * max_points + n] = number.digit[d];
      }
      unsigned used = 0;
      for (int d = 0; d < digit_count; ++d) used |= (any[d] != 0 ? 1U : 0U) << d;
      add_digits(span, component, position / 64, used);
    }
  }

 private:
  static constexpr int digit_count = 4;
  static constexpr std::ptrdiff_t max_points = 2200;  // a block, grown by the widest spline

  template <class Sum>
  void add_one(const Point& point, int component, const Sum& sum, std::int64_t particle) const;
  /// Bit d of `used` is set if any point has a digit d.
  void add_digits(const Span& span, int component, int first_limb, unsigned used);
  void add_part(const Span& span, const Span& part, int component, int first_limb, unsigned used);

  const Target* target_ = nullptr;
  std::atomic<bool>* locks_ = nullptr;
  alignas(64) std::array<std::uint64_t, digit_count * max_points> digits_{};
};

}  // namespace SameSum::Impl
