#include "SameSum/particles/BlockPlan.hpp"

#include <bit>
#include <map>
#include <numeric>

#include "SameSum/exchange/Messages.hpp"
#include "SameSum/support/Error.hpp"

namespace SameSum::Impl {
namespace {

constexpr unsigned all_nodal = 7;
constexpr std::size_t max_slots = std::size_t{1} << 25;

Point point_of(const Index3& index) {
  return {{static_cast<int>(index[0]), static_cast<int>(index[1]), static_cast<int>(index[2])}};
}
Index3 index_of(const Point& point) { return {point[0], point[1], point[2]}; }
Span span_of(const Region& region) {
  return {point_of(region.lo), point_of(plus(minus(region.hi, region.lo), {1, 1, 1}))};
}

/// The domain's blocks. Regions are in the layout's indices, and Points count from the domain's low corner.
class Lattice {
 public:
  explicit Lattice(const LayoutData& layout) : layout_(layout), points_(layout.domain) {
    for (int d = 0; d < 3; ++d)
      if (d < layout.dimensions && layout.period[d] == 0) ++points_.hi[d];
  }

  [[nodiscard]] Margin margin(std::int64_t width) const {
    Margin all;
    for (int d = 0; d < layout_.dimensions; ++d) all.low[d] = all.high[d] = width;
    return all;
  }
  [[nodiscard]] Region nodes_of(const Region& cells) const {
    return cells.with_nodes(all_nodal >> (3 - layout_.dimensions));
  }
  [[nodiscard]] Region from_origin(const Region& region) const { return region.relative_to(layout_.domain.lo); }

  [[nodiscard]] Region block_at(const Point& corner) const {
    Region block{plus(index_of(corner), layout_.domain.lo), {}};
    for (int d = 0; d < 3; ++d) block.hi[d] = block.lo[d] + (std::int64_t{1} << block_shift(layout_.dimensions, d)) - 1;
    return block.clipped(points_);
  }

  /// Visits the parts of the domain that a region wraps onto, with the shift that each took. What lies behind a wall
  /// is left out: it mirrors onto points that a region grown from a box holds already.
  template <class Visit>
  void for_each_wrapped(const Region& region, const Visit& visit) const {
    layout_.for_each_shift(region, [&](const Index3& shift) {
      const Region part = region.relative_to(shift).clipped(points_);
      if (!part.empty()) visit(part, shift);
    });
  }

  /// Visits the corner of each block that meets a region of the domain, with their common points.
  template <class Visit>
  void for_each_block(const Region& region, const Visit& visit) const {
    Region blocks = from_origin(region);
    for (int d = 0; d < 3; ++d) {
      blocks.lo[d] >>= block_shift(layout_.dimensions, d);
      blocks.hi[d] >>= block_shift(layout_.dimensions, d);
    }
    for_each_point(blocks, [&](const Index3& block) {
      Point corner = point_of(block);
      for (int d = 0; d < 3; ++d) corner[d] <<= block_shift(layout_.dimensions, d);
      visit(corner, block_at(corner).clipped(region));
    });
  }

 private:
  const LayoutData& layout_;
  Region points_;
};

class Planner {
 public:
  Planner(BlockPlan& plan, const LayoutData& layout, int drift, int reach, const std::vector<Guest>& guests)
      : plan_(plan), layout_(layout), lattice_(layout), drift_(drift), reach_(reach), guests_(guests) {
    for (const Guest& guest : guests) {
      if (guest.rank != layout.comm.rank()) continue;
      lattice_.for_each_wrapped(lattice_.nodes_of(guest.cells),
                                [&](const Region& part, const Index3&) { visited_.push_back(part); });
    }
    visited_tree_ = RegionTree(visited_);
  }

  void list_blocks() {
    rehash(16);
    Region bounds = layout_.local_boxes.empty() ? layout_.domain : reached_from(layout_.local_boxes.front());
    for (const int box : layout_.local_boxes) {
      bounds = bounds.joined(reached_from(box));
      add_blocks(reached_from(box));
    }
    for (const Region& points : visited_) add_blocks(points);
    plan_.reached = span_of(lattice_.from_origin(bounds));
    number_rows();
  }

  void list_copies() {
    std::vector<std::pair<int, Copy>> found;
    for (const int box : layout_.local_boxes) {
      const Region& cells = layout_.boxes[box];
      lattice_.for_each_wrapped(lattice_.nodes_of(cells), [&](const Region& part, const Index3& shift) {
        const Span image = span_of(lattice_.from_origin(cells.relative_to(shift)));
        lattice_.for_each_block(part, [&](const Point& corner, const Region& common) {
          found.emplace_back(plan_.on_host().slot_of(corner), Copy{span_of(lattice_.from_origin(common)), image.lo,
                                                                   image.extent, layout_.local_index[box]});
        });
      });
    }
    plan_.first_copy.assign(plan_.corners.size() + 1, 0);
    for (const auto& entry : found) ++plan_.first_copy[entry.first];
    std::partial_sum(plan_.first_copy.begin(), plan_.first_copy.end(), plan_.first_copy.begin());
    plan_.copies.resize(found.size());
    for (const auto& [slot, copy] : found) plan_.copies[--plan_.first_copy[slot]] = copy;
  }

  void list_links() {
    std::map<int, std::map<int, Region>> shared;  // by rank, then by slot
    // Searching equally far on both sides makes two ranks find each other, or neither.
    const auto link = [&](const Region& cells, int rank) {
      const bool is_own = rank == layout_.comm.rank();
      layout_.for_each_image(cells.grown(lattice_.margin(1)), [&](int other, const Index3& shift) {
        if (is_own == (layout_.local_index[other] >= 0)) return;
        auto& by_slot = shared[is_own ? layout_.owners[other] : rank];
        const Region overlap = lattice_.nodes_of(layout_.boxes[other]).shifted(shift).clipped(lattice_.nodes_of(cells));
        if (!is_own || overlap.empty()) return;
        lattice_.for_each_wrapped(overlap, [&](const Region& part, const Index3&) {
          lattice_.for_each_block(part, [&](const Point& corner, const Region& common) {
            Region& bounds = by_slot.try_emplace(plan_.on_host().slot_of(corner), common).first->second;
            bounds = bounds.joined(common);
          });
        });
      });
    };
    for (const int box : layout_.local_boxes)
      link(layout_.boxes[box].grown(lattice_.margin(drift_ + reach_)), layout_.comm.rank());
    for (const Guest& guest : guests_) link(guest.cells, guest.rank);
    for (const auto& [rank, by_slot] : shared) {
      const auto first = static_cast<int>(plan_.outgoing.size());
      plan_.first_outgoing.push_back(first);
      for (const auto& [slot, bounds] : by_slot)
        plan_.outgoing.push_back(
            {span_of(lattice_.from_origin(bounds)), slot, static_cast<int>(plan_.peers.size()), first});
      plan_.peers.push_back(rank);
    }
    plan_.first_outgoing.push_back(static_cast<int>(plan_.outgoing.size()));
  }

  void mark_blocks() {
    plan_.marks_of.assign(plan_.corners.size(), -1);
    long double cells = 0;
    for (const Region& box : layout_.boxes) cells += static_cast<long double>(box.points());
    const Region& domain = layout_.domain;
    plan_.has_holes = cells < static_cast<long double>(domain.extent(0) * domain.extent(1)) *
                                  static_cast<long double>(domain.extent(2));
    if (!plan_.has_holes && layout_.local_boxes.size() == layout_.boxes.size()) return;
    for (std::size_t slot = 0; slot < plan_.corners.size(); ++slot) mark_block(slot);
  }

 private:
  [[noreturn]] static void refuse_size() {
    fail("DepositPlan", "this rank's boxes are past the limit of 2^34 points; use more ranks");
  }

  [[nodiscard]] Region reached_from(int box) const {
    return lattice_.nodes_of(layout_.boxes[box].grown(lattice_.margin(drift_ + reach_)));
  }

  void insert(int slot) {
    const BlockMap map = plan_.on_host();
    const Point block = map.block_of(plan_.corners[slot]);
    std::uint32_t probe = map.hash(block);
    while (plan_.table[probe % plan_.table.size()].slot >= 0) probe += BlockMap::probe_step;
    plan_.table[probe % plan_.table.size()] = {block, slot};
  }

  void rehash(std::size_t size) {
    plan_.table.assign(size, {{}, -1});
    for (std::size_t slot = 0; slot < plan_.corners.size(); ++slot) insert(static_cast<int>(slot));
  }

  /// Where the blocks fill enough of their bounds, each gets an entry of the table to itself.
  void number_rows() {
    if (plan_.corners.empty()) return;
    const BlockMap map = plan_.on_host();
    Region bounds{index_of(map.block_of(plan_.corners[0])), index_of(map.block_of(plan_.corners[0]))};
    for (const Point& corner : plan_.corners)
      bounds = bounds.joined({index_of(map.block_of(corner)), index_of(map.block_of(corner))});
    const double entries =
        static_cast<double>(bounds.extent(0) * bounds.extent(1)) * static_cast<double>(bounds.extent(2));
    if (entries > 2.0 * static_cast<double>(plan_.table.size())) return;
    plan_.hash_stride = {static_cast<std::uint32_t>(bounds.extent(0)),
                         static_cast<std::uint32_t>(bounds.extent(0) * bounds.extent(1))};
    rehash(std::max(plan_.table.size(), std::bit_ceil(static_cast<std::size_t>(entries))));
  }

  void add_blocks(const Region& reached) {
    if (static_cast<std::size_t>(reached.points() / page_points) > max_slots) refuse_size();
    // Whether a node is in a box depends on the cells below it too.
    lattice_.for_each_wrapped(reached.grown({lattice_.margin(1).low, {}}), [&](const Region& part, const Index3&) {
      lattice_.for_each_block(part, [&](const Point& corner, const Region&) { add_block(corner); });
    });
  }

  void add_block(const Point& corner) {
    if (plan_.on_host().slot_of(corner) >= 0) return;
    if (plan_.corners.size() == max_slots) refuse_size();
    if (3 * plan_.corners.size() >= plan_.table.size()) rehash(2 * plan_.table.size());
    plan_.corners.push_back(corner);
    insert(static_cast<int>(plan_.corners.size()) - 1);
  }

  void mark_block(std::size_t slot) {
    const Region block = lattice_.block_at(plan_.corners[slot]);
    const Region around = block.grown(lattice_.margin(reach_ + 1));
    std::array<std::vector<Region>, MarkCount> marked;
    marked[Foreign] = marked[Unreachable] = {block};
    if (plan_.has_holes) marked[NearHole] = {layout_.between_walls(around)};
    layout_.for_each_image(block.grown(lattice_.margin(drift_ + reach_ + 1)), [&](int box, const Index3& shift) {
      subtract(marked[NearHole], layout_.boxes[box].shifted(shift));
      if (layout_.local_index[box] < 0) return;
      subtract(marked[Foreign], layout_.boxes[box].grown(lattice_.margin(drift_)).shifted(shift));
      subtract(marked[Unreachable], reached_from(box).shifted(shift));
    });
    visited_tree_.for_each_meeting(block, [&](int n) { subtract(marked[Unreachable], visited_[n]); });
    marked[Hole] = marked[NearHole];
    if (plan_.has_holes)  // a node on the high wall has no cell of its own
      for_each_outside(block, layout_.domain, [&](const Region& part) { marked[Hole].push_back(part); });
    for (Region& hole : marked[NearHole]) hole = hole.grown(lattice_.margin(reach_ + 1));

    BlockMarks marks{};
    bool has_any = false;
    const BlockMap map = plan_.on_host();
    for (int mark = 0; mark < MarkCount; ++mark) {
      for (const Region& region : marked[mark]) {
        const Region part = region.clipped(mark == Foreign ? block.clipped(layout_.domain) : block);
        if (part.empty()) continue;
        has_any = true;
        for_each_point(lattice_.from_origin(part), [&](const Index3& point) {
          const int offset = map.offset_of(point_of(point));
          marks.bits[mark][offset / 64] |= std::uint64_t{1} << (offset % 64);
        });
      }
    }
    plan_.has_foreign_cells = true;
    if (!has_any) return;
    plan_.marks_of[slot] = static_cast<int>(plan_.marks.size());
    plan_.marks.push_back(marks);
  }

  BlockPlan& plan_;
  const LayoutData& layout_;
  Lattice lattice_;
  int drift_;
  int reach_;
  const std::vector<Guest>& guests_;
  std::vector<Region> visited_;  // the points of this rank's guests, wrapped into the domain
  RegionTree visited_tree_;
};

}  // namespace

BlockPlan::BlockPlan(const LayoutData& layout, int drift, int reach, const std::vector<Guest>& guests)
    : has_foreign_cells(layout.local_boxes.empty()) {
  for (int d = 0; d < 3; ++d) shift[d] = block_shift(layout.dimensions, d);
  Planner planner(*this, layout, drift, reach, guests);
  planner.list_blocks();
  planner.list_copies();
  planner.list_links();
  planner.mark_blocks();
}

void BlockPlan::meet_peers(const char* call, const Communicator& comm) {
  struct alignas(message_unit) Count {
    int links;
  };
  struct alignas(message_unit) Sent {
    Span span;
  };
  const auto stretches = [&](const std::vector<int>& first, std::int64_t size) {
    std::vector<Message> list;
    for (std::size_t p = 0; p < peers.size(); ++p)
      list.push_back({peers[p], first[p] * size, (first[p + 1] - first[p]) * size});
    return list;
  };
  Messages messages(comm);
  const auto swap = [&](const auto& out, const std::vector<int>& first_out, auto& in,
                        const std::vector<int>& first_in) {
    messages.receive(call, reinterpret_cast<char*>(in.data()), stretches(first_in, sizeof(in[0])));
    messages.send(call, reinterpret_cast<const char*>(out.data()), stretches(first_out, sizeof(out[0])));
    messages.wait(call);
  };

  std::vector<int> one_each(peers.size() + 1);
  std::iota(one_each.begin(), one_each.end(), 0);
  std::vector<Count> counts_out(peers.size());
  std::vector<Count> counts_in(peers.size());
  for (std::size_t p = 0; p < peers.size(); ++p) counts_out[p].links = first_outgoing[p + 1] - first_outgoing[p];
  swap(counts_out, one_each, counts_in, one_each);

  first_incoming = {0};
  for (const Count& count : counts_in) first_incoming.push_back(first_incoming.back() + count.links);
  std::vector<Sent> spans_out(outgoing.size());
  std::vector<Sent> spans_in(first_incoming.back());
  for (std::size_t l = 0; l < outgoing.size(); ++l) spans_out[l].span = outgoing[l].span;
  swap(spans_out, first_outgoing, spans_in, first_incoming);

  for (std::size_t p = 0; p < peers.size(); ++p)
    for (int l = first_incoming[p]; l < first_incoming[p + 1]; ++l)
      incoming.push_back(
          {spans_in[l].span, on_host().slot_of(spans_in[l].span.lo), static_cast<int>(p), first_incoming[p]});
}

std::vector<std::vector<int>> BlockPlan::conflicts(const LayoutData& layout, int reach) const {
  const Lattice lattice(layout);
  std::vector<std::vector<int>> neighbors(corners.size());
  for (std::size_t slot = 0; slot < corners.size(); ++slot) {
    auto& list = neighbors[slot];
    const Region around = lattice.block_at(corners[slot]).grown(lattice.margin(2 * (reach + 1)));
    lattice.for_each_wrapped(around, [&](const Region& part, const Index3&) {
      lattice.for_each_block(part, [&](const Point& corner, const Region&) {
        const int other = on_host().slot_of(corner);
        if (other >= 0 && other != static_cast<int>(slot)) list.push_back(other);
      });
    });
    std::sort(list.begin(), list.end());
    list.erase(std::unique(list.begin(), list.end()), list.end());
  }
  return neighbors;
}

}  // namespace SameSum::Impl
