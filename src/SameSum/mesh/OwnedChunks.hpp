#pragma once

#include "SameSum/mesh/FieldData.hpp"
#include "SameSum/reduce/Blocks.hpp"
#include "SameSum/reduce/Decomposer.hpp"

namespace SameSum::Impl {

/// Some of the points that a local box owns. Its axes are in the order of the field's memory.
struct OwnedChunk {
  BlockWalk walk;  // its `at` counts from the box's low corner
  std::int64_t extent[2];
  int box;
};

/// Lists them, in the field's memory space, when a centring is first asked for.
std::span<const OwnedChunk> owned_chunks(const FieldData& field, unsigned nodal);

/// One component of a field, as a source for a sum.
template <class T>
struct FieldSource {
  using Item = T;
  using Chunk = BlockChunk<T>;
  const OwnedChunk* table;
  std::int64_t count;
  const Patch* patches;
  int component;

  /// It walks the points in the order that suits `leader`, which has the same layout and centring.
  static FieldSource of(const FieldPart& field, int component, const FieldData& leader) {
    const auto chunks = owned_chunks(leader, field.nodal(component));
    return {chunks.data(), std::ssize(chunks), field.data->patches_along(leader.order), field.first + component};
  }

  [[nodiscard]] KOKKOS_FUNCTION std::int64_t chunks() const { return count; }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Chunk chunk(std::int64_t number) const {
    constexpr int scalars = Decomposer<T>::parts;
    const OwnedChunk& owned = table[number];
    const Patch& patch = patches[owned.box];
    const std::int64_t stride[] = {patch.stride[0] / scalars, patch.stride[1] / scalars, patch.stride[2] / scalars};
    return {static_cast<const T*>(patch.origin) + component * (patch.component_stride / scalars), stride, owned.extent,
            owned.walk};
  }
};

}  // namespace SameSum::Impl
