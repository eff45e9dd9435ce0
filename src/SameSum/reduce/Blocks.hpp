#pragma once

#include <array>
#include <span>

#include "SameSum/reduce/Sources.hpp"

// Sources over strided blocks of memory: Views of any rank, and the boxes of a field.
namespace SameSum::Impl {

inline constexpr int block_chunk_length = 1024;

/// Counts how often an axis wraps around within a chunk, with no division.
class AxisWalk {
 public:
  AxisWalk() = default;
  KOKKOS_FORCEINLINE_FUNCTION AxisWalk(std::int64_t start, std::int64_t extent)
      : period_(static_cast<int>(Kokkos::min<std::int64_t>(extent, int{block_chunk_length}))),
        left_(static_cast<int>(Kokkos::min<std::int64_t>(extent - start, int{block_chunk_length}))),
        inverse_(((1U << shift) + period_ - 1) / period_) {}

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int wraps_in(int steps) const {
    return static_cast<int>(static_cast<unsigned>(steps + period_ - left_) * inverse_ >> shift);
  }
  [[nodiscard]] int steps_to_wrap(int steps) const { return left_ + wraps_in(steps) * period_ - steps; }

 private:
  static constexpr unsigned shift = 22;  // enough for 2,047 steps in a period of up to 1,024

  int period_;
  int left_;
  unsigned inverse_;
};

/// Consecutive points of a block, x fastest.
struct BlockWalk {
  AxisWalk x;
  AxisWalk y;
  std::int64_t at[3];
  int count;

  static KOKKOS_FORCEINLINE_FUNCTION BlockWalk from(std::int64_t first, const std::int64_t* extent) {
    const std::int64_t row = first / extent[0];
    const std::int64_t plane = row / extent[1];
    const std::int64_t i = first - row * extent[0];
    const std::int64_t j = row - plane * extent[1];
    const std::int64_t left = extent[0] * extent[1] * extent[2] - first;
    return {{i, extent[0]},
            {j, extent[1]},
            {i, j, plane},
            static_cast<int>(Kokkos::min<std::int64_t>(left, int{block_chunk_length}))};
  }
};

/// Where the points of a walk lie, for any strides.
template <class Offset>
class BlockOffsets {
 public:
  KOKKOS_FORCEINLINE_FUNCTION BlockOffsets(Offset corner, const Offset* stride, const std::int64_t* extent,
                                           const BlockWalk& walk)
      : first_(corner + walk.at[0] * stride[0] + walk.at[1] * stride[1] + walk.at[2] * stride[2]),
        jump_{stride[0], stride[1] - extent[0] * stride[0], stride[2] - extent[1] * stride[1]},
        x_(walk.x),
        y_(walk.y) {}

  KOKKOS_FORCEINLINE_FUNCTION Offset operator()(int n) const {
    const int rows = x_.wraps_in(n);
    return first_ + (n * jump_[0] + rows * jump_[1] + y_.wraps_in(rows) * jump_[2]);
  }
  [[nodiscard]] Offset step() const { return jump_[0]; }
  [[nodiscard]] int left_in_row(int n) const { return x_.steps_to_wrap(n); }

 private:
  Offset first_;
  Offset jump_[3];
  AxisWalk x_;
  AxisWalk y_;
};

template <class T>
class BlockChunk {
 public:
  struct Run {
    StridedItems<const T> reader;
    int count;

    KOKKOS_FORCEINLINE_FUNCTION T operator()(int n) const { return reader.stride == 1 ? reader.data[n] : reader(n); }
  };

  KOKKOS_FORCEINLINE_FUNCTION BlockChunk(const T* corner, const std::int64_t* stride, const std::int64_t* extent,
                                         const BlockWalk& walk)
      : count(walk.count), corner_(corner), offsets_(0, stride, extent, walk) {}

  KOKKOS_FORCEINLINE_FUNCTION T operator()(int n) const { return corner_[offsets_(n)]; }
  [[nodiscard]] Run run_at(int n) const {
    return {{corner_ + offsets_(n), offsets_.step()}, std::min(count - n, offsets_.left_in_row(n))};
  }

  static KOKKOS_FORCEINLINE_FUNCTION void fetch(int /*thread*/, int /*threads*/) {}

  int count;

 private:
  const T* corner_;
  BlockOffsets<std::int64_t> offsets_;
};

/// The axes of a View, fastest first. Unused ones have one point.
struct Axes {
  static constexpr int most = 8;
  std::int64_t extent[most];
  std::int64_t stride[most];
  int count;

  template <class View>
  static Axes of(const View& view) {
    Axes axes{{}, {}, View::rank()};
    for (int a = 0; a < most; ++a) {
      axes.extent[a] = a < axes.count ? static_cast<std::int64_t>(view.extent(a)) : 1;
      axes.stride[a] = a < axes.count ? static_cast<std::int64_t>(view.stride(a)) : 0;
    }
    return axes;
  }

  [[nodiscard]] bool is_dense() const { return count == 0 || (count == 1 && stride[0] == 1); }
};

void require_one_shape(const char* call, const Axes& a, const Axes& b);

/// Sorts the axes of one or two Views of one shape by the strides of the first, and joins those that are adjacent in
/// all.
void simplify(std::span<Axes> views);

template <class T>
struct ViewSource {
  using Item = T;
  using Chunk = BlockChunk<T>;
  const T* data;
  Axes axes;

  [[nodiscard]] KOKKOS_FUNCTION std::int64_t chunks_per_block() const {
    return (axes.extent[0] * axes.extent[1] * axes.extent[2] + block_chunk_length - 1) / block_chunk_length;
  }
  [[nodiscard]] KOKKOS_FUNCTION std::int64_t chunks() const {
    std::int64_t count = chunks_per_block();
    SAMESUM_UNROLL
    for (int a = 3; a < Axes::most; ++a) count *= axes.extent[a];
    return count;
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION BlockWalk walk_of(std::int64_t number) const {
    return BlockWalk::from((axes.count > 3 ? number % chunks_per_block() : number) * block_chunk_length, axes.extent);
  }

  /// The start of a chunk's block, by the strides of `strided`.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION std::int64_t corner_of(std::int64_t number, const Axes& strided) const {
    if (axes.count <= 3) return 0;
    std::int64_t corner = 0;
    std::int64_t block = number / chunks_per_block();
    SAMESUM_UNROLL
    for (int a = 3; a < Axes::most; ++a) {
      if (a >= axes.count) break;
      corner += block % axes.extent[a] * strided.stride[a];
      block /= axes.extent[a];
    }
    return corner;
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Chunk chunk(std::int64_t number) const {
    return {data + corner_of(number, axes), axes.stride, axes.extent, walk_of(number)};
  }
};

}  // namespace SameSum::Impl
