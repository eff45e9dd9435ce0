#pragma once

#include "SameSum/particles/Target.hpp"

namespace SameSum::Impl {

/// The pages under a team's window, in its scratch memory. Finding or opening a page takes several trips to a device's
/// memory, so the team does that for all blocks at once, and not for each point in turn.
template <int Dim>
class WindowPages {
 public:
  static constexpr int known_limbs = 3;

  struct alignas(16) Block {
    std::uint32_t account;
    std::uint32_t page[known_limbs];  // from the window's first limb on, or Pages::no_page
  };

  /// Opens the limbs from `first_likely` to `last_likely`. Others are opened if a sum turns out to reach them.
  template <class Team>
  SAMESUM_OUT_OF_LINE void look_up(const Team& team, const Target& target, const Span& span, int component,
                                   int first_limb, int first_likely, int last_likely) {
    const Span blocks = blocks_under(span);
    if (team.team_rank() == 0) under_ = blocks;
    const int count = span.points() > 0 ? Kokkos::min(blocks.points(), int{capacity}) : 0;
    for (int n = team.team_size() - 1 - team.team_rank(); n < count * known_limbs; n += team.team_size()) {
      const int slot = slot_for(target, span, blocks.point_at(n / known_limbs), component);
      const int limb = first_limb + n % known_limbs;
      Block& block = blocks_[n / known_limbs];
      const std::uint32_t account = slot < 0 ? no_account : target.account(slot, component);
      if (limb == first_limb) block.account = account;
      block.page[n % known_limbs] =
          slot >= 0 && limb >= first_likely && limb <= last_likely ? target.pages.number_for(account, limb) : 0;
    }
  }

  /// Null if the point needs Target::address_of.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION const Block* block_of(const Point& point) const {
    const int index = under_.index_of(block_with(point));
    return index < capacity && blocks_[index].account != no_account ? blocks_ + index : nullptr;
  }

  static KOKKOS_FORCEINLINE_FUNCTION int offset_of(const Point& point) {
    int offset = 0;
    SAMESUM_UNROLL
    for (int d = Dim - 1; d >= 0; --d)
      offset = (offset << block_shift(Dim, d)) | (point[d] & ((1 << block_shift(Dim, d)) - 1));
    return offset;
  }

 private:
  static constexpr int capacity = 48;
  static constexpr std::uint32_t no_account = ~std::uint32_t{0};

  static KOKKOS_FORCEINLINE_FUNCTION Point block_with(const Point& point) {
    return {{point[0] >> block_shift(Dim, 0), point[1] >> block_shift(Dim, 1), point[2] >> block_shift(Dim, 2)}};
  }

  static KOKKOS_FORCEINLINE_FUNCTION Span blocks_under(const Span& span) {
    Span blocks{block_with(span.lo), {}};
    const Point last = block_with(span.last());
    SAMESUM_UNROLL
    for (int d = 0; d < 3; ++d) blocks.extent[d] = last[d] - blocks.lo[d] + 1;
    return blocks;
  }

  /// A window holds only terms within reach of this rank, so of a block's marks only dropped holes matter.
  static KOKKOS_FORCEINLINE_FUNCTION int slot_for(const Target& target, const Span& span, const Point& block,
                                                  int component) {
    if (target.blocks.shift[0] != block_shift(Dim, 0)) return -1;  // the host has one kernel for all dimensions
    Span whole{};
    SAMESUM_UNROLL
    for (int d = 0; d < 3; ++d) {
      whole.extent[d] = 1 << block_shift(Dim, d);
      whole.lo[d] = block[d] * whole.extent[d];
    }
    const Span part = whole.clipped(span);
    Point corner{};
    const int slot = target.slot_for(part, component, corner);
    const bool may_drop = slot >= 0 && target.has_holes && target.drops_in_holes && target.blocks.marks_of[slot] >= 0;
    return !may_drop && offset_of(corner) == offset_of(part.lo) ? slot : -1;
  }

  Block blocks_[capacity];
  Span under_;
};

/// Adds a window's sums to its pages. A sum's lowest digit is sent before the last sum's others, so that a device
/// waits for those atomics together.
template <class Block, class Sum>
class SumStream {
 public:
  KOKKOS_FORCEINLINE_FUNCTION SumStream(const Pages& pages, int first_limb, Access access)
      : pages_(pages), first_limb_(first_limb), access_(access) {}

  KOKKOS_FORCEINLINE_FUNCTION void add(const Block* block, int offset, const Sum& sum) {
    if constexpr (std::is_same_v<Sum, double>) {
      Pages::add_plain(word(block, offset, plain_limb), sum, access_);
    } else {
      Begun next{Addend<words>(sum), block, offset, 0, 0};
      next.digit = next.addend.take(0);
      if (next.digit != 0) next.old = Pages::fetch_add(word(block, offset, first_limb_), next.digit, access_);
      finish();
      last_ = next;
    }
  }

  /// Once, after the last add().
  KOKKOS_FORCEINLINE_FUNCTION void finish() {
    last_.addend.saw(last_.old, last_.digit);
    last_.addend.template add_from<1>([&](int limb, std::uint64_t digit) {
      return Pages::fetch_add(word(last_.block, last_.offset, limb), digit, access_);
    });
  }

 private:
  static constexpr int words = words_in<Sum>;

  struct Begun {
    Addend<words> addend;
    const Block* block;
    int offset;
    std::uint64_t digit;
    std::uint64_t old;
  };

  KOKKOS_FORCEINLINE_FUNCTION std::uint64_t* word(const Block* block, int offset, int limb) const {
    const auto n = static_cast<unsigned>(limb - first_limb_);
    const std::uint32_t known = n < std::extent_v<decltype(block->page)> ? block->page[n] : Pages::no_page;
    return pages_.page(known != Pages::no_page ? known : pages_.number_for(block->account, limb)) + offset;
  }

  const Pages& pages_;
  int first_limb_;
  Access access_;
  Begun last_{};
};

}  // namespace SameSum::Impl
