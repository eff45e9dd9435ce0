#pragma once

#include <span>
#include <vector>

#include "SameSum/exchange/Rule.hpp"
#include "SameSum/support/Choices.hpp"

namespace SameSum::Impl {

/// The directions in the order of a field's memory, fastest first.
using AxisOrder = std::array<int, 3>;

/// A block of terms for one local box. Its region is relative to that box's low corner, in memory order.
struct Transfer {
  Region region;
  Place from;
  bool is_own;  // the box's old values, which take their turn like any other term
  bool is_remote;

  /// Where the terms for `part` of the region lie.
  [[nodiscard]] Place source_of(const Region& part) const {
    Place place = from;
    for (int d = 0; d < 3; ++d) place.at[d] += static_cast<std::int32_t>(part.lo[d] - region.lo[d]);
    return place;
  }
};

/// A stretch of the exchange buffer.
struct Section {
  enum Kind { Send, Receive, Saved };
  Kind kind;
  int rank;
  std::int64_t points;
};

/// The parcels of one exchange, and the copies that fill those that are sent or saved.
struct Parcels {
  static constexpr int saved_section = 0;

  /// Appends a parcel to a section and returns its corner.
  Place add(int section, const Region& shape);
  /// Also fills it from `source`, before any point is written.
  Place add_filled(int section, const Region& shape, const Place& source);

  std::vector<Section> sections{{Section::Saved, 0, 0}};
  std::vector<Parcel> list;
  std::vector<Move> packing;
  std::vector<Derivation> derived;
};

/// Every term that this rank's holders receive, in the order of their addition. All strategies start from it.
struct Schedule {
  [[nodiscard]] int box_count() const { return static_cast<int>(corners.size()); }
  [[nodiscard]] std::span<const Transfer> transfers_to(int box) const {
    return {transfers.data() + first_transfer[box], transfers.data() + first_transfer[box + 1]};
  }

  std::vector<Transfer> transfers;
  std::vector<std::size_t> first_transfer{0};
  std::vector<Index3> corners;  // of the local boxes, in memory order
  Parcels parcels;
  Action action = Action::Add;  // of the transfers
  std::vector<Move> zeroing;
  Footprint footprint{};
  std::vector<Derivation> direct;  // these skip the buffer, and precede the transfers
};

inline Place place_in(int holder, const Index3& at) {
  return {holder,
          {static_cast<std::int32_t>(at[0]), static_cast<std::int32_t>(at[1]), static_cast<std::int32_t>(at[2])}};
}

inline Move move_of(Action action, const Place& to, const Place& from, const Region& shape) {
  const auto extent = [&](int d) { return static_cast<std::int32_t>(shape.extent(d)); };
  return {to, from, {extent(0), extent(1), extent(2)}, action};
}

/// It needs no communication, since every rank knows all the boxes. Under ADD_ATOMIC, direct terms may overlap.
Schedule schedule_of(Rule& rule, const AxisOrder& order, Op op);

}  // namespace SameSum::Impl
