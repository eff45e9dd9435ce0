#include "SameSum/geometry/LayoutData.hpp"

#include "SameSum/support/Digest.hpp"
#include "SameSum/support/Error.hpp"

namespace SameSum::Impl {
namespace {

constexpr const char* layout_call = "Layout";
constexpr std::int64_t max_boxes = 1 << 27;  // so that the sides of all boxes can be numbered in 30 bits
constexpr const char* too_many_boxes = "the boxes are past the limit of 2^27; use larger ones";

std::string name_of_box(const LayoutData& layout, std::size_t box) {
  return text("box ", box, " ", describe(layout.boxes[box], layout.dimensions));
}

void check_each_box(const LayoutData& layout) {
  const std::string domain = describe(layout.domain, layout.dimensions);
  if (layout.domain.empty()) fail(layout_call, "the domain ", domain, " is inverted; give its low corner first");
  if (std::ssize(layout.boxes) > max_boxes) fail(layout_call, too_many_boxes);
  if (layout.owners.size() != layout.boxes.size())
    fail(layout_call, layout.boxes.size(), " boxes have ", layout.owners.size(), " owners; give one rank for each box");
  for (std::size_t b = 0; b < layout.boxes.size(); ++b) {
    const Region& box = layout.boxes[b];
    if (box.empty()) fail(layout_call, name_of_box(layout, b), " is inverted; give its low corner first");
    if (!layout.domain.holds(box))
      fail(layout_call, name_of_box(layout, b), " leaves the domain ", domain, "; give boxes without their ghosts");
    if (box.extent(box.longest_axis()) > max_box_extent || box.extent(0) * box.extent(1) > (1LL << 48) / box.extent(2))
      fail(layout_call, name_of_box(layout, b), " is past the limit of 2^30 cells a side and 2^48 in all; split it");
    if (layout.owners[b] < 0 || layout.owners[b] >= layout.comm.size())
      fail(layout_call, name_of_box(layout, b), " has owner ", layout.owners[b], "; the ranks go from 0 to ",
           layout.comm.size() - 1);
  }
}

void check_local_boxes_are_disjoint(const LayoutData& layout) {
  for (const int box : layout.local_boxes) {
    layout.tree.for_each_meeting(layout.boxes[box], [&](int other) {
      if (other != box)
        fail(layout_call, name_of_box(layout, box), " overlaps ", name_of_box(layout, other),
             "; give boxes of cells, with no ghosts and no shared nodes");
    });
  }
}

}  // namespace

LayoutData::LayoutData(MPI_Comm original, int dimension_count, const Region& cells, const Index3& periodic,
                       std::vector<Region> all_boxes, std::vector<int> all_owners)
    : comm(original, layout_call),
      dimensions(dimension_count),
      domain(cells),
      boxes(std::move(all_boxes)),
      owners(std::move(all_owners)) {
  for (int d = 0; d < 3; ++d) period[d] = periodic[d] * domain.extent(d);
  Digest sum;
  sum.add(dimensions, boxes.size()).add_all(domain.lo).add_all(domain.hi).add_all(period).add_all(owners);
  for (const Region& box : boxes) sum.add_all(box.lo).add_all(box.hi);
  digest = sum.value();
  comm.require_same(layout_call, "the domain, the boxes or their owners", digest);

  comm.collectively(layout_call, [&] {
    check_each_box(*this);
    index_boxes(comm.rank());
    check_local_boxes_are_disjoint(*this);
  });
}

void LayoutData::index_boxes(int rank) {
  local_boxes.clear();
  local_index.assign(boxes.size(), -1);
  for (std::size_t box = 0; box < boxes.size(); ++box) {
    if (owners[box] != rank) continue;
    local_index[box] = static_cast<int>(local_boxes.size());
    local_boxes.push_back(static_cast<int>(box));
  }
  tree = RegionTree(boxes);
}

std::size_t LayoutData::bytes() const {
  return boxes.size() * (sizeof(Region) + 2 * sizeof(int)) + local_boxes.size() * sizeof(int) + tree.bytes();
}

Region LayoutData::between_walls(Region cells) const {
  for (int d = 0; d < 3; ++d) {
    if (period[d] != 0) continue;
    cells.lo[d] = std::max(cells.lo[d], domain.lo[d]);
    cells.hi[d] = std::min(cells.hi[d], domain.hi[d]);
  }
  return cells;
}

void LayoutData::require_few_images(const char* call, const Index3& distance, bool has_mirrors) const {
  double images = 1;
  for (int d = 0; d < dimensions; ++d)
    if (period[d] > 0 || has_mirrors)
      images *= static_cast<double>(1 + 2 * floor_divide(distance[d], domain.extent(d)));
  if (images > 0x1p17)
    fail(call, "the widths span ", images,
         " periodic images or reflections of the domain, and the limit is 2^17; narrow them");
}

void LayoutData::require_same(const char* call, const LayoutData& other) const {
  if (digest != other.digest || comm.rank() != other.comm.rank())
    fail(call, "the field and the plan have different layouts; build a new plan after a regrid");
}

OwnedBoxes gather_boxes(MPI_Comm comm, const std::vector<Region>& own) {
  constexpr std::int64_t words_each = sizeof(Region) / sizeof(std::int64_t);
  const Communicator ranks = Communicator::borrowed(comm, layout_call);
  std::vector<std::int64_t> counts(ranks.size());
  counts[ranks.rank()] = std::ssize(own);
  ranks.reduce(counts, MPI_SUM);

  OwnedBoxes all;
  std::vector<int> words;
  std::vector<int> first_words;
  for (int rank = 0; rank < ranks.size(); ++rank) {
    if (std::ssize(all.owners) + counts[rank] > max_boxes) fail(layout_call, too_many_boxes);
    first_words.push_back(static_cast<int>(std::ssize(all.owners) * words_each));
    words.push_back(static_cast<int>(counts[rank] * words_each));
    all.owners.insert(all.owners.end(), counts[rank], rank);
  }
  all.boxes.resize(all.owners.size());
  check_mpi(MPI_Allgatherv(own.data(), words[ranks.rank()], MPI_INT64_T, all.boxes.data(), words.data(),
                           first_words.data(), MPI_INT64_T, comm),
            layout_call);
  return all;
}

}  // namespace SameSum::Impl
