#include "SameSum/mesh/OwnedChunks.hpp"

#include "SameSum/geometry/BlockGrid.hpp"
#include "SameSum/geometry/Owners.hpp"

namespace SameSum::Impl {
namespace {

/// `corner` is that of the box's image that holds `points`.
void add_chunks(const FieldData& field, int local_box, const Index3& corner, const Region& points, int block,
                std::vector<OwnedChunk>& chunks) {
  const auto strides = number_strides(*field.layout);
  std::uint64_t corner_number = 0;
  for (int d = 0; d < 3; ++d) corner_number += (corner[d] - field.layout->domain.lo[d]) * strides[d];
  const std::int64_t extent[] = {points.extent(field.order[0]), points.extent(field.order[1]),
                                 points.extent(field.order[2])};
  for (std::int64_t first = 0; first < points.points(); first += block_chunk_length) {
    BlockWalk walk = BlockWalk::from(first, extent);
    for (int a = 0; a < 3; ++a) walk.at[a] += minus(points.lo, corner)[field.order[a]];
    chunks.push_back({walk, {extent[0], extent[1]}, corner_number, local_box, block});
  }
}

}  // namespace

std::array<std::uint64_t, 4> number_strides(const LayoutData& layout) {
  std::array<std::uint64_t, 4> strides{1};
  for (int d = 0; d < 3; ++d) strides[d + 1] = strides[d] * (layout.domain.extent(d) + (d < layout.dimensions ? 1 : 0));
  return strides;
}

const FieldData::OwnedTable& owned_table(const FieldData& field, unsigned nodal, bool is_by_block) {
  const std::scoped_lock lock(field.tables_mutex);
  auto& table = field.owned[2 * nodal + (is_by_block ? 1 : 0)];
  if (table.data) return table;
  const LayoutData& layout = *field.layout;
  const BlockGrid grid = BlockGrid::over(layout.domain, layout.dimensions, is_by_block);
  Region unwrapped = layout.domain;
  for (int d = 0; d < 3; ++d) unwrapped.hi[d] += layout.period[d] == 0 ? 1 : 0;
  std::vector<std::vector<OwnedChunk>> by_block(grid.count());
  for (const int box : layout.local_boxes) {
    for (const Region& region : owned_by(layout, box, nodal)) {
      layout.for_each_shift(region, [&](const Index3& shift) {
        grid.cut(region.relative_to(shift).clipped(unwrapped), [&](int block, const Region& points) {
          add_chunks(field, layout.local_index[box], minus(layout.boxes[box].lo, shift), points, block,
                     by_block[block]);
        });
      });
    }
  }
  std::vector<OwnedChunk> chunks;
  table.first_of_block = {0};
  for (const auto& some : by_block) {
    chunks.insert(chunks.end(), some.begin(), some.end());
    table.first_of_block.push_back(std::ssize(chunks));
  }
  table.data = field.upload(std::as_bytes(std::span(chunks)));
  return table;
}

}  // namespace SameSum::Impl
