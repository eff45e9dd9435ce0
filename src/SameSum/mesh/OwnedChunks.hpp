#pragma once

#include "SameSum/mesh/FieldData.hpp"
#include "SameSum/reduce/Blocks.hpp"
#include "SameSum/reduce/Decomposer.hpp"

namespace SameSum::Impl {

/// Some of the points that a local box owns. Its axes are in the order of the field's memory.
struct OwnedChunk {
  BlockWalk walk;  // its `at` counts from the box's low corner
  std::int64_t extent[2];
  std::uint64_t corner_number;  // of that corner, in the periodic image whose points are in the domain
  int box;
  int block;
};

/// How a fingerprint numbers the points of a domain: the steps in each direction, and between components.
std::array<std::uint64_t, 4> number_strides(const LayoutData& layout);

/// Lists the chunks, in the field's memory space, when first asked. They are in one block, or in those of a log.
const FieldData::OwnedTable& owned_table(const FieldData& field, unsigned nodal, bool is_by_block = false);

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
    const auto& owned = owned_table(leader, field.nodal(component));
    return {static_cast<const OwnedChunk*>(owned.data.get()), owned.first_of_block.back(),
            field.data->patches_along(leader.order), field.first + component};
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
