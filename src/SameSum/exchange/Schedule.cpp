#include "SameSum/exchange/Schedule.hpp"

#include <map>
#include <tuple>

#include "SameSum/geometry/Owners.hpp"

namespace SameSum::Impl {

Place Parcels::add(int section, const Region& shape) {
  const auto extent = [&](int d) { return static_cast<std::int32_t>(shape.extent(d)); };
  list.push_back({sections[section].points, {extent(0), extent(1), extent(2)}, section});
  sections[section].points += shape.points();
  return {~static_cast<std::int32_t>(list.size() - 1), {0, 0, 0}};
}

Place Parcels::add_filled(int section, const Region& shape, const Place& source) {
  const Place parcel = add(section, shape);
  packing.push_back(move_of(Action::Copy, parcel, source, shape));
  return parcel;
}

namespace {

/// A periodic image of a box, by its valid points.
struct Image {
  int box;
  Region valid;
};

class BoundaryScheduler {
 public:
  BoundaryScheduler(const LayoutData& layout, const Margin& src, const Margin& dst, unsigned nodal,
                    const AxisOrder& order)
      : layout_(layout), src_(src), dst_(dst), nodal_(nodal), order_(order) {
    for (int d = 0; d < 3; ++d)
      reach_.low[d] = reach_.high[d] =
          std::max(src.low[d] + dst.high[d], src.high[d] + dst.low[d]) + nodal_extra(nodal)[d];
  }

  Schedule build() && {
    schedule_.transfers.reserve(layout_.local_boxes.size() * 28);
    for (const int box : layout_.local_boxes) {
      find_neighbors(box);
      list_terms(box);
      list_sends(box);
    }
    pack_sends();
    return std::move(schedule_);
  }

 private:
  /// The part of a local box that a box on another rank needs.
  struct Send {
    int to_box;
    Index3 corner;  // of the sender's image, as the receiver sees it
    int from_box;
    Region region;
  };

  [[nodiscard]] Region valid_of(int box) const { return layout_.boxes[box].with_nodes(nodal_); }
  [[nodiscard]] Index3 in_memory_order(const Index3& i) const { return {i[order_[0]], i[order_[1]], i[order_[2]]}; }
  [[nodiscard]] Region seen_from(const Region& box, const Region& part) const {
    return {in_memory_order(minus(part.lo, box.lo)), in_memory_order(minus(part.hi, box.lo))};
  }

  int section_for(Section::Kind kind, int rank) {
    auto& sections = schedule_.parcels.sections;
    const auto [entry, is_new] = sections_.try_emplace({kind, rank}, static_cast<int>(sections.size()));
    if (is_new) sections.push_back({kind, rank, 0});
    return entry->second;
  }

  void find_neighbors(int box) {
    neighbors_.clear();
    layout_.for_each_image(layout_.boxes[box].grown(reach_), [&](int other, const Index3& shift) {
      neighbors_.push_back({other, valid_of(other).shifted(shift)});
    });
    std::sort(neighbors_.begin(), neighbors_.end(),
              [](const Image& a, const Image& b) { return turn_of(a.valid.lo) < turn_of(b.valid.lo); });
  }

  void list_terms(int box) {
    const Region valid = valid_of(box);
    const Region written = valid.grown(dst_);
    ghost_terms_.clear();
    for (const Image& image : neighbors_) {
      const bool is_own = image.valid.lo == valid.lo;
      const Region overlap = is_own ? written : image.valid.grown(src_).clipped(written);
      if (overlap.empty()) continue;

      const int local = layout_.local_index[image.box];
      Transfer whole{seen_from(valid, overlap), {}, is_own, local < 0};
      whole.from = whole.is_remote
                       ? schedule_.parcels.add(section_for(Section::Receive, layout_.owners[image.box]), whole.region)
                       : place_in(local, seen_from(image.valid, overlap).lo);
      const auto term_for = [&](const Region& part) {
        Transfer term = whole;
        term.region = seen_from(valid, part);
        term.from = whole.source_of(term.region);
        const bool is_overwritten = !is_own && !whole.is_remote && part.meets(image.valid.grown(dst_));
        if (is_overwritten) term.from = schedule_.parcels.add_filled(Parcels::saved_section, term.region, term.from);
        return term;
      };
      if (overlap.meets(image.valid)) schedule_.transfers.push_back(term_for(overlap.clipped(image.valid)));
      for_each_outside(overlap, image.valid, [&](const Region& part) { ghost_terms_.push_back(term_for(part)); });
    }
    schedule_.transfers.insert(schedule_.transfers.end(), ghost_terms_.begin(), ghost_terms_.end());
    schedule_.first_transfer.push_back(schedule_.transfers.size());
    schedule_.corners.push_back(in_memory_order(valid.lo));
  }

  void list_sends(int box) {
    const Region valid = valid_of(box);
    for (const Image& image : neighbors_) {
      if (layout_.local_index[image.box] >= 0) continue;
      const Region overlap = valid.grown(src_).clipped(image.valid.grown(dst_));
      if (!overlap.empty())
        sends_.push_back({image.box, minus(valid.lo, image.valid.lo), box, seen_from(valid, overlap)});
    }
  }

  /// A message holds its parcels in the order in which the receiver lists them.
  void pack_sends() {
    std::sort(sends_.begin(), sends_.end(), [](const Send& a, const Send& b) {
      return std::pair(a.to_box, turn_of(a.corner)) < std::pair(b.to_box, turn_of(b.corner));
    });
    for (const Send& send : sends_)
      schedule_.parcels.add_filled(section_for(Section::Send, layout_.owners[send.to_box]), send.region,
                                   place_in(layout_.local_index[send.from_box], send.region.lo));
  }

  const LayoutData& layout_;
  Margin src_;
  Margin dst_;
  Margin reach_;
  unsigned nodal_;
  AxisOrder order_;
  Schedule schedule_;
  std::map<std::pair<Section::Kind, int>, int> sections_;
  std::vector<Image> neighbors_;
  std::vector<Transfer> ghost_terms_;
  std::vector<Send> sends_;
};

}  // namespace

Schedule boundary_schedule(const LayoutData& layout, const Margin& src, const Margin& dst, unsigned nodal,
                           const AxisOrder& order) {
  return BoundaryScheduler(layout, src, dst, nodal, order).build();
}

}  // namespace SameSum::Impl
