#include "SameSum/mesh/OwnedChunks.hpp"

#include "SameSum/geometry/Owners.hpp"

namespace SameSum::Impl {

std::span<const OwnedChunk> owned_chunks(const FieldData& field, unsigned nodal) {
  const std::scoped_lock lock(field.tables_mutex);
  auto& table = field.owned[nodal];
  if (!table.data) {
    const LayoutData& layout = *field.layout;
    std::vector<OwnedChunk> chunks;
    for (const int box : layout.local_boxes) {
      for (const Region& region : owned_by(layout, box, nodal)) {
        const std::int64_t extent[] = {region.extent(field.order[0]), region.extent(field.order[1]),
                                       region.extent(field.order[2])};
        for (std::int64_t first = 0; first < region.points(); first += block_chunk_length) {
          BlockWalk walk = BlockWalk::from(first, extent);
          for (int a = 0; a < 3; ++a) walk.at[a] += minus(region.lo, layout.boxes[box].lo)[field.order[a]];
          chunks.push_back({walk, {extent[0], extent[1]}, layout.local_index[box]});
        }
      }
    }
    table = {field.upload(std::as_bytes(std::span(chunks))), chunks.size()};
  }
  return {static_cast<const OwnedChunk*>(table.data.get()), table.count};
}

}  // namespace SameSum::Impl
