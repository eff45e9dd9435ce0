#include "SameSum/particles/HostWriter.hpp"

#include <bit>
#include <thread>

namespace SameSum::Impl {
namespace {

class BlockLock {
 public:
  explicit BlockLock(std::atomic<bool>& lock) : lock_(lock) {
    while (lock_.exchange(true, std::memory_order_acquire))
      for (int spins = 0; lock_.load(std::memory_order_relaxed); ++spins)
        if (spins > 1000) std::this_thread::yield();
  }
  BlockLock(const BlockLock&) = delete;
  BlockLock& operator=(const BlockLock&) = delete;
  ~BlockLock() { lock_.store(false, std::memory_order_release); }

 private:
  std::atomic<bool>& lock_;
};

/// The same points in a window and in a page.
struct Overlay {
  Point extent;
  int window_first, window_row, window_plane;
  int page_first, page_row, page_plane;

  /// Calls `visit(n, in window, in page)`, where n counts the points.
  template <int Length = 0, class Visit>
  [[gnu::always_inline]] void for_each(const Visit& visit) const {
    if constexpr (Length == 0) {
      if (extent[0] == 1) return for_each<1>(visit);
      if (extent[0] == 2) return for_each<2>(visit);
      if (extent[0] == 8) return for_each<8>(visit);
    }
    const Overlay at = *this;
    const int length = Length > 0 ? Length : at.extent[0];
    for (std::ptrdiff_t k = 0, n = 0; k < at.extent[2]; ++k) {
      for (std::ptrdiff_t j = 0; j < at.extent[1]; ++j, n += length) {
        const auto window = at.window_first + j * at.window_row + k * at.window_plane;
        const auto page = at.page_first + j * at.page_row + k * at.page_plane;
#if !defined(__CUDACC__) && !defined(__clang__)
// A row that is unrolled whole does not become a vector.
#pragma GCC ivdep
#pragma GCC unroll 2
#endif
        for (int i = 0; i < length; ++i) visit(n + i, window + i, page + i);
      }
    }
  }
};

}  // namespace

template <class Sum>
void HostWriter::add_one(const Point& point, int component, const Sum& sum, std::int64_t particle) const {
  if (is_nothing(sum)) return;
  const auto address = target_->address_of(point, component, particle);
  if (address.offset < 0) return;
  const BlockLock lock(locks_[address.account / target_->components]);
  target_->add_at(address, sum, Access::Exclusive);
}

void HostWriter::add_term(const Point& point, int component, double term, std::int64_t particle) const {
  add_one(point, component, term, particle);
}

void HostWriter::add_sum(const Point& point, int component, const Scaled<3>& sum) const {
  add_one(point, component, sum, -1);
}

void HostWriter::add_digits(const Span& span, int component, int first_limb, unsigned used) {
  if (used == 0) return;
  for_each_part(span, target_->blocks.extent(),
                [&](const Span& part) { add_part(span, part, component, first_limb, used); });
}

void HostWriter::add_part(const Span& span, const Span& part, int component, int first_limb, unsigned used) {
  const Target& target = *target_;
  const bool is_plain = first_limb == plain_limb;
  const int lowest = std::countr_zero(used);
  const auto end = static_cast<int>(std::bit_width(used));
  const auto add_alone = [&](const Point& point) {
    const std::uint64_t* digits = digits_.data() + span.index_of(point);
    if (is_plain) return add_term(point, component, Kokkos::bit_cast<double>(*digits), -1);
    for (int d = lowest; d < end; ++d) {
      const std::uint64_t digit = digits[d * max_points];
      const std::uint64_t sign = Wide<1>{{digit}}.sign_word();
      add_sum(point, component, {{{digit, sign, sign}}, 64 * (first_limb + d)});
    }
  };
  Point corner{};
  const int slot = target.slot_for(part, component, corner);
  for (int n = 0; slot < 0 && n < part.points(); ++n) add_alone(part.point_at(n));
  if (slot < 0) return;

  const Span block = target.blocks.span_of(slot);
  const Overlay overlay{part.extent,
                        span.index_of(part.lo),
                        span.extent[0],
                        span.extent[0] * span.extent[1],
                        block.index_of(corner),
                        block.extent[0],
                        block.extent[0] * block.extent[1]};
  if (target.blocks.marks_of[slot] >= 0) {
    overlay.for_each([&](auto /*n*/, auto in_window, auto in_page) {
      if (!target.blocks.has(Hole, slot, static_cast<int>(in_page)) &&
          !target.blocks.has(Unreachable, slot, static_cast<int>(in_page)))
        return;
      std::uint64_t any = 0;
      for (int d = lowest; d < end; ++d) any |= digits_[d * max_points + in_window];
      if (any != 0) add_alone(span.point_at(in_window));
      for (int d = lowest; d < end; ++d) digits_[d * max_points + in_window] = 0;
    });
  }

  const std::uint32_t account = target.account(slot, component);
  const BlockLock lock(locks_[slot]);
  alignas(64) std::int64_t carries[page_points];
  std::fill_n(carries, part.points(), 0);
  std::uint64_t carries_any = 0;
  for (int d = lowest; (d < end || carries_any != 0) && (is_plain || first_limb + d < number_limbs); ++d) {
    static constexpr std::array<std::uint64_t, max_points> zeros{};
    const std::uint64_t* digits = d < end ? digits_.data() + d * max_points : zeros.data();
    const bool is_new = target.pages.entry(account, first_limb + d) == Pages::no_page;
    if (carries_any == 0 && is_new) {
      std::uint64_t any = 0;
      overlay.for_each([&](auto /*n*/, auto in_window, auto /*in_page*/) { any |= digits[in_window]; });
      if (any == 0) continue;
    }
    std::uint64_t* page = target.pages.page_for(account, first_limb + d);
    for (int at = 0; is_new && at < page_points; at += 8) fetch_ahead(page + at);
    if (is_plain) {
      return overlay.for_each([&](auto /*n*/, auto in_window, auto in_page) {
        page[in_page] = Kokkos::bit_cast<std::uint64_t>(Kokkos::bit_cast<double>(page[in_page]) +
                                                        Kokkos::bit_cast<double>(digits[in_window]));
      });
    }
    overlay.for_each([&](auto n, auto in_window, auto in_page) {
      Column column{page[in_page]};
      column.add(digits[in_window]);
      column.add(static_cast<std::uint64_t>(carries[n]));
      page[in_page] = column.digit;
      carries[n] = column.carry;
    });
    carries_any = 0;
    for (int n = 0, count = part.points(); n < count; ++n) carries_any |= carries[n];
  }
}

}  // namespace SameSum::Impl
