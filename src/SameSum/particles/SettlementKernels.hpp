#pragma once

#include "SameSum/exact/DenseAccount.hpp"
#include "SameSum/exact/WideSum.hpp"
#include "SameSum/exchange/Places.hpp"
#include "SameSum/particles/BlockPlan.hpp"

namespace SameSum::Impl {

/// A message has one of these for each link and component, and then the words of the limbs that they name.
struct Header {
  std::uint64_t limbs;
  std::uint64_t first_word;  // from the start of the message
};
inline constexpr int header_words = sizeof(Header) / sizeof(std::uint64_t);

/// Finds each outgoing link's place in its message. Their order there does not matter.
struct MeasureLinks {
  Target target;
  const Link* links;
  Header* headers;
  std::uint64_t* words_of_peer;

  KOKKOS_FUNCTION void operator()(std::int64_t index) const {
    const Link& link = links[index / target.components];
    const std::uint64_t limbs =
        target.pages.limb_masks[target.account(link.slot, static_cast<int>(index % target.components))];
    const std::uint64_t words = static_cast<std::uint64_t>(set_bits(limbs)) * link.span.points();
    headers[index] = {limbs, words == 0 ? 0 : Kokkos::atomic_fetch_add(&words_of_peer[link.peer], words)};
  }
};

struct PackLinks {
  static constexpr int threads = 128;
  Target target;
  const Link* links;
  const Header* headers;
  const std::uint64_t* message_start;  // of each peer, and then where its words begin in it
  int peers;
  std::uint64_t* buffer;

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team) const {
    const int index = team.league_rank();
    const Link link = links[index / target.components];
    const std::uint32_t account = target.account(link.slot, index % target.components);
    std::uint64_t* message = buffer + message_start[link.peer];
    const Header header{headers[index].limbs, headers[index].first_word + message_start[peers + link.peer]};
    if (team.team_rank() == 0)
      reinterpret_cast<Header*>(message)[index - link.first_of_peer * target.components] = header;
    if (header.limbs == 0) return;
    for (int n = team.team_rank(); n < link.span.points(); n += team.team_size()) {
      const int offset = target.blocks.offset_of(link.span.point_at(n));
      std::uint64_t* word = message + header.first_word + n;
      for (std::uint64_t rest = header.limbs; rest != 0; rest &= rest - 1, word += link.span.points())
        *word = target.pages.page(target.pages.entry(account, lowest_set_bit(rest)))[offset];
    }
  }
};

/// The sums that other ranks sent.
struct Arrivals {
  const Link* links;
  const int* links_by_slot;
  const int* first_of_slot;
  const int* slots;  // that have any
  int slot_count;
  const std::uint64_t* message_start;
  const std::uint64_t* buffer;
};

/// One team rounds one account into every copy of its points. The first teams take the accounts that can receive.
template <class T>
struct RoundAccounts {
  static constexpr int threads = 64;
  Target target;
  Arrivals arrivals;
  const Copy* copies;
  const int* first_copy;
  const Patch* patches;
  Point axis_of;  // each direction's place in the patches' strides
  int first_component;

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team) const {
    const int components = target.components;
    const int receiving = arrivals.slot_count * components;
    const int index = team.league_rank();
    const bool receives = index < receiving;
    const std::uint32_t account = receives ? target.account(arrivals.slots[index / components], index % components)
                                           : target.pages.opened[index - receiving];
    const int slot = static_cast<int>(account) / components;
    const int component = static_cast<int>(account) - slot * components;
    if (slot == target.blocks.slots) return;
    const int first = arrivals.slot_count > 0 ? arrivals.first_of_slot[slot] : 0;
    const int last = arrivals.slot_count > 0 ? arrivals.first_of_slot[slot + 1] : 0;
    if (!receives && last > first) return;

    const std::uint64_t own_limbs = target.pages.limb_masks[account];
    std::uint64_t arriving = 0;
    for (int a = first; a < last; ++a) arriving |= header_of(arrivals.links_by_slot[a], component).limbs;
    const std::uint64_t limbs = own_limbs | arriving;
    if (limbs == 0) return;

    const Sums sums{account, component, own_limbs, limbs, first, last};
    const DenseAccount dense(target.pages, account, own_limbs);
    const bool is_dense = dense.is_dense() && arriving == 0;
    for (int c = first_copy[slot]; c < first_copy[slot + 1]; ++c) {
      const Values values = values_of(copies[c], component);
      if constexpr (std::is_same_v<Team, SoloTeam>) {
        if (is_dense && values.span.points() >= page_points / 4) {
          round_page(values, dense, sums);
          continue;
        }
      }
      round_points(team, values, dense, is_dense, sums);
    }
    close_account(team, target.pages, account, own_limbs);
  }

 private:
  /// The partial sums of an account: this rank's, and those of some arrivals.
  struct Sums {
    std::uint32_t account;
    int component;
    std::uint64_t own_limbs;
    std::uint64_t limbs;
    int first_arrival;
    int last_arrival;
  };

  /// The part of a block that one box holds.
  struct Values {
    Span span;
    T* first;
    std::int64_t stride[3];

    KOKKOS_FORCEINLINE_FUNCTION T& operator[](const Point& point) const {
      return first[(point[0] - span.lo[0]) * stride[0] + (point[1] - span.lo[1]) * stride[1] +
                   (point[2] - span.lo[2]) * stride[2]];
    }
  };

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Values values_of(const Copy& copy, int component) const {
    const unsigned nodal = target.rules[component].nodal;
    const Patch& patch = patches[copy.box];
    Values values{
        copy.span, static_cast<T*>(patch.origin) + (first_component + component) * patch.component_stride, {}};
    SAMESUM_UNROLL
    for (int d = 0; d < 3; ++d) {
      const int before = copy.span.lo[d] - copy.box_corner[d];
      values.span.extent[d] =
          Kokkos::min(copy.span.extent[d], copy.box_cells[d] + static_cast<int>((nodal >> d) & 1U) - before);
      values.stride[d] = patch.stride[axis_of[d]];
      values.first += before * values.stride[d];
    }
    return values;
  }

  [[nodiscard]] SAMESUM_OUT_OF_LINE T round_slowly(T old, Sums sums, Point point) const {
    const int offset = target.blocks.offset_of(point);
    return settled(old, sums.limbs, [&](int limb, const auto& visit) {
      if (((sums.own_limbs >> limb) & 1U) != 0)
        visit(target.pages.page(target.pages.entry(sums.account, limb))[offset]);
      for (int a = sums.first_arrival; a < sums.last_arrival; ++a)
        visit_arrival(arrivals.links_by_slot[a], sums.component, point, limb, visit);
    });
  }

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void round_points(const Team& team, const Values& values, const DenseAccount& dense,
                                                bool is_dense, const Sums& sums) const {
    const SpanWalker walker(values.span);
    for (int n = team.team_rank(); n < values.span.points(); n += threads_in<threads>(team)) {
      const Point point = walker.point_at(n);
      T& value = values[point];
      const Estimate<T> estimate = dense.estimate(value, target.blocks.offset_of(point));
      value = is_dense && estimate.is_certain() ? estimate.low : round_slowly(value, sums, point);
    }
  }

  /// For a host thread: the old values are put in the page's order, so that one vector loop rounds them all.
  KOKKOS_FUNCTION void round_page(const Values values, const DenseAccount& dense, const Sums& sums) const {
    const Span block = target.blocks.span_of(static_cast<int>(sums.account) / target.components);
    alignas(64) T old[page_points] = {};
    alignas(64) T low[page_points];
    alignas(64) T high[page_points];
    for_each_point_in(values.span, [&](const Point& point) { old[block.index_of(point)] = values[point]; });
    dense.estimate_all(old, low, high);
    for_each_point_in(values.span, [&](const Point& point) {
      const int offset = block.index_of(point);
      values[point] =
          Estimate<T>{low[offset], high[offset]}.is_certain() ? low[offset] : round_slowly(old[offset], sums, point);
    });
  }

  [[nodiscard]] KOKKOS_FUNCTION const Header& header_of(int link_number, int component) const {
    const Link& link = arrivals.links[link_number];
    const auto* headers = reinterpret_cast<const Header*>(arrivals.buffer + arrivals.message_start[link.peer]);
    return headers[(link_number - link.first_of_peer) * target.components + component];
  }

  template <class Visit>
  KOKKOS_FUNCTION void visit_arrival(int link_number, int component, const Point& point, int limb,
                                     const Visit& visit) const {
    const Link& link = arrivals.links[link_number];
    if (!link.span.holds(point)) return;
    const Header& header = header_of(link_number, component);
    if (((header.limbs >> limb) & 1U) == 0) return;
    const int rank = set_bits(header.limbs & ((std::uint64_t{1} << limb) - 1));
    visit(arrivals.buffer[arrivals.message_start[link.peer] + header.first_word + rank * link.span.points() +
                          link.span.index_of(point)]);
  }
};

/// Adds up the points of a dropped-terms account.
struct SumDropped {
  static constexpr int threads = 64;
  Target target;
  WideSum* sums;  // of each component

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team) const {
    const std::uint32_t account = target.account(target.blocks.slots, team.league_rank());
    const std::uint64_t limbs = target.pages.limb_masks[account];
    for (int w = team.team_rank(); w < WideSum::words; w += team.team_size()) {
      const bool is_flag = w >= WideSum::number_words;
      const int place = w / 2 - WideSum::limbs_below;
      const int limb = is_flag ? flags_limb : place == -1 ? fraction_limb : place;
      const bool has_page = (is_flag || (place >= -1 && place < number_limbs)) && ((limbs >> limb) & 1U) != 0;
      std::int64_t sum = 0;
      for (int point = 0; point < page_points && has_page; ++point) {
        const auto word = static_cast<std::int64_t>(target.pages.page(target.pages.entry(account, limb))[point]);
        sum += is_flag ? (word >> (w - WideSum::number_words)) & 1 : w % 2 == 0 ? word & 0xffffffff : word >> 32;
      }
      sums[team.league_rank()].word[w] = sum;
    }
    close_account(team, target.pages, account, limbs);
  }
};

}  // namespace SameSum::Impl
