#pragma once

#include <vector>

#include "SameSum/exchange/Schedule.hpp"
#include "SameSum/support/Choices.hpp"

namespace SameSum::Impl {

/// One kernel launch, over a range of tiles, of the chunks of moves or derivations, or of tiny moves.
struct Pass {
  enum Stage { Packing, BeforeMessages, AfterMessages };
  enum Kind { Tiles, Moves, Derivations, Specks };
  Stage stage;
  Kind kind;
  bool is_atomic;
  std::int64_t first;
  std::int64_t last;
};

/// A schedule as one strategy runs it.
struct Program {
  std::vector<Pass> passes;
  std::vector<Move> moves;
  std::vector<Chunk> chunks;
  std::vector<Tile> tiles;  // with one more at the end, for its cost_before
  std::vector<Place> terms;
  std::vector<Derivation> derivations;
  Footprint footprint{};
  std::vector<Parcel> parcels;
  std::vector<Section> sections;

  [[nodiscard]] std::size_t bytes() const {
    return moves.size() * sizeof(Move) + chunks.size() * sizeof(Chunk) + tiles.size() * sizeof(Tile) +
           terms.size() * sizeof(Place) + derivations.size() * sizeof(Derivation) + parcels.size() * sizeof(Parcel);
  }
};

Program compile(const char* call, Schedule schedule, Op op, Strategy strategy, bool for_host);

}  // namespace SameSum::Impl
