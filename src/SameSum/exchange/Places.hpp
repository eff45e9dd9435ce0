#pragma once

#include <Kokkos_Macros.hpp>
#include <cstdint>

// What the exchange kernels read. Axes are in the order of the field's memory, fastest first.
namespace SameSum::Impl {

/// Where one box of a field lies. Strides count scalars.
struct alignas(16) Patch {
  void* origin;  // the low corner of the valid points, in component 0
  std::int64_t stride[3];
  std::int64_t component_stride;
};

/// A dense block of points in the exchange buffer: part of a message, or values saved before they are overwritten.
struct alignas(16) Parcel {
  std::int64_t first_point;  // in its section
  std::int32_t extent[3];
  std::int32_t section;
};

/// The low corner of a block of values.
struct alignas(16) Place {
  std::int32_t holder;  // a local one, with source_bit set if it gives, or the complement of a parcel's number
  std::int32_t at[3];
};

inline constexpr std::int32_t source_bit = 1 << 30;

enum class Action : std::int32_t {
  Add,
  Copy,
  Clear,   // to the value that adds as nothing: -0.0
  Zero,    // to +0.0
  Gather,  // becomes the sum of a list of terms
};

/// One action on a block of points.
struct alignas(16) Move {
  Place to;
  Place from;  // for Gather: `holder` is the first of its terms, and `at[0]` their number
  std::int32_t extent[3];
  Action action;
};

/// The source points from which a derived term is summed, as offsets from its anchor. It is by direction, not by axis.
struct Footprint {
  std::int32_t first[3];
  std::int32_t last[3];
  std::int32_t axis_of[3];
  double slope[3];
  double scale;

  static Footprint of_one_point() { return {{}, {}, {0, 1, 2}, {}, 1}; }

  /// Slopes are powers of two, so weights and their products are exact.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION double weight(int d, int offset) const {
    return 1 - slope[d] * (offset < 0 ? -offset : offset);
  }
};

/// A move whose terms are each summed from a footprint. `move.from` is the anchor of its first point.
struct alignas(16) Derivation {
  Move move;
  std::int32_t step[3];   // between anchors
  std::int32_t least[3];  // the offsets from the first anchor that may be read, by direction
  std::int32_t most[3];
  std::int32_t sign;
  bool is_whole;  // no footprint is clipped
};

/// Part of a move, for a few device threads. Edges and corners are so small that four chunks share a warp.
/// For a large move those four work as one, so that their accesses are adjacent.
struct alignas(8) Chunk {
  std::int32_t move;
  std::uint32_t first_point : 31;
  std::uint32_t fills_warp : 1;
};

inline constexpr int chunk_threads = 8;
inline constexpr int warp_chunks = 4;
inline constexpr int points_per_thread = 8;
inline constexpr int terms_in_flight = 4;
inline constexpr int gather_points_per_thread = 4;
inline constexpr int speck_points = gather_points_per_thread;
inline constexpr int derived_chunk_points = 64;

/// A run of moves that one team does in turn.
struct Tile {
  std::int32_t first_move;
  std::int32_t last_move;
  std::int64_t cost_before;  // of all earlier tiles, for sharing them among host threads
};

enum class Scalar { Float, Double, Word32, Word64 };

/// The parts of two fields, or of one, that an exchange works on: `components` arrays whose points hold `lanes`
/// adjacent scalars.
struct Operand {
  struct End {
    const Patch* patches;
    int first_component;
  };

  End to;
  End from;
  double factor;  // of derived terms
  Scalar scalar;
  int components;
  int lanes;
  bool is_compact;  // no component of a box spans 2^31 scalars
};

}  // namespace SameSum::Impl
