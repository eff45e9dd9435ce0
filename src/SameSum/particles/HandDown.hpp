#pragma once

#include "SameSum/particles/Target.hpp"

namespace SameSum::Impl {

/// Adds the sums that a fine level holds for points on none of its boxes to the next coarser level, unrounded. Each
/// share is a whole number times a power of two, so the total is the same however the sums were split among ranks.
/// One team takes one account.
struct HandDown {
  static constexpr int threads = 128;
  Target fine;
  Target coarse;
  Point ratio_shift;
  bool is_density;

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team) const {
    const std::uint32_t account = fine.pages.opened[team.league_rank()];
    const int slot = static_cast<int>(account) / fine.components;
    const int component = static_cast<int>(account) - slot * fine.components;
    if (slot == fine.blocks.slots || fine.blocks.marks_of[slot] < 0) return;
    const std::uint64_t limbs = fine.pages.limb_masks[account];
    for (int offset = team.team_rank(); offset < page_points; offset += team.team_size()) {
      if (!fine.blocks.has(Hole, slot, offset)) continue;
      std::uint64_t used = 0;
      for (std::uint64_t rest = limbs; rest != 0; rest &= rest - 1)
        if (word_of(account, lowest_set_bit(rest), offset) != 0) used |= rest & (0 - rest);
      const Point point = fine.blocks.span_of(slot).point_at(offset);
      if (used != 0 && !fine.touches_a_box(point, fine.rules[component].nodal))
        share_out(account, component, point, used);
    }
  }

 private:
  [[nodiscard]] KOKKOS_FUNCTION std::uint64_t word_of(std::uint32_t account, int limb, int offset) const {
    return fine.pages.page(fine.pages.entry(account, limb))[offset];
  }

  /// A fine node between coarse ones goes to both, by linear weights.
  KOKKOS_FUNCTION void share_out(std::uint32_t account, int component, const Point& point, std::uint64_t limbs) const {
    for (int corner = 0; corner < 8; ++corner) {
      Point to{};
      int weight = 1;
      int shift = 0;
      for (int d = 0; d < 3; ++d) {
        const bool is_nodal = ((fine.rules[component].nodal >> d) & 1U) != 0;
        const int node_shift = is_nodal ? ratio_shift[d] : 0;
        const int past = point[d] & ((1 << node_shift) - 1);
        const int is_upper = (corner >> d) & 1;
        to[d] = (point[d] >> ratio_shift[d]) + is_upper;
        weight *= is_upper != 0 ? past : (1 << node_shift) - past;
        shift += node_shift + (is_density ? ratio_shift[d] : 0);
      }
      if (weight == 0) continue;
      const Target::Address address = coarse.address_of(to, component, handed_down);
      for (std::uint64_t rest = limbs; rest != 0 && address.offset >= 0; rest &= rest - 1)
        add(address, lowest_set_bit(rest), word_of(account, lowest_set_bit(rest), fine.blocks.offset_of(point)), weight,
            shift);
    }
  }

  /// Adds `weight / 2^shift` of one limb's word. The address is inside the domain, so it is never negated.
  KOKKOS_FUNCTION void add(const Target::Address& address, int limb, std::uint64_t word, int weight, int shift) const {
    if (limb == flags_limb)
      return Kokkos::atomic_or(coarse.pages.page_for(address.account, flags_limb) + address.offset, word);
    if (limb == plain_limb)
      return coarse.add_at(address, Kokkos::bit_cast<double>(word) * weight / (1 << shift), Access::Shared);
    Scaled<2> share{{}, 64 * limb - shift};
    auto digit = static_cast<std::int64_t>(word);
    if (limb == fraction_limb) {
      if ((word & ((std::uint64_t{1} << shift) - 1)) != 0) return coarse.report(TooSmall, handed_down, 0, 0, 0, 0);
      digit >>= shift;
      share.position = -64;
    }
    const std::int64_t upper = (digit >> 32) * weight;
    share.value = {{static_cast<std::uint64_t>(upper), static_cast<std::uint64_t>(upper >> 63)}};
    share.value.shift_in(32, (digit & 0xffffffff) * weight);
    coarse.pages.add_with_fraction(address.account, address.offset, share);
  }
};

}  // namespace SameSum::Impl
