#include "SameSum/exchange/Schedule.hpp"

#include <map>
#include <tuple>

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

class Scheduler {
 public:
  Scheduler(Rule& rule, const AxisOrder& order, Op op) : rule_(rule), order_(order), op_(op) {
    schedule_.action = rule.action;
    schedule_.footprint = rule.footprint;
    for (int axis = 0; axis < 3; ++axis) schedule_.footprint.axis_of[order[axis]] = axis;
  }

  Schedule build() && {
    const Rule::End& to = rule_.to;
    schedule_.transfers.reserve(to.layout.local_boxes.size() * 28);
    for (const int box : to.layout.local_boxes)
      for (int holder = box * to.parts; holder < (box + 1) * to.parts; ++holder) receive(holder);
    // A message holds its parcels in the order in which the receiver lists them.
    for (const int box : remote_receivers())
      for (int holder = box * to.parts; holder < (box + 1) * to.parts; ++holder) send(holder);
    return std::move(schedule_);
  }

 private:
  /// Negative for a holder on another rank.
  static int local_number(const Rule::End& end, int holder) {
    return end.layout.local_index[holder / end.parts] * end.parts + holder % end.parts;
  }
  static int owner_of(const Rule::End& end, int holder) { return end.layout.owners[holder / end.parts]; }

  [[nodiscard]] Index3 in_memory_order(const Index3& i) const { return {i[order_[0]], i[order_[1]], i[order_[2]]}; }
  [[nodiscard]] Region in_memory_order(const Region& r) const { return {in_memory_order(r.lo), in_memory_order(r.hi)}; }
  [[nodiscard]] Place source_of(const Contribution& term) const {
    return place_in(local_number(rule_.from, term.from) | source_bit, in_memory_order(term.anchor));
  }

  int section_for(Section::Kind kind, int rank) {
    auto& sections = schedule_.parcels.sections;
    const auto [entry, is_new] = sections_.try_emplace({kind, rank}, static_cast<int>(sections.size()));
    if (is_new) sections.push_back({kind, rank, 0});
    return entry->second;
  }

  void find_terms(int holder) {
    found_.clear();
    rule_.list_terms(holder, found_);
    terms_.clear();
    for (const Contribution& term : found_) terms_.push_back(&term);
    std::sort(terms_.begin(), terms_.end(),
              [](const Contribution* a, const Contribution* b) { return std::tie(a->turn, a) < std::tie(b->turn, b); });
  }

  [[nodiscard]] Derivation derivation_of(const Contribution& term, Action action, const Place& to) const {
    const Region shape = in_memory_order(term.region);
    const Region offsets = offsets_of(rule_.footprint);
    const Region readable = term.readable.relative_to(term.anchor);
    Derivation derivation{move_of(action, to, source_of(term), shape), {}, {}, {}, term.is_negated ? -1 : 1, true};
    for (int d = 0; d < 3; ++d) {
      derivation.step[d] = static_cast<std::int32_t>(term.step[order_[d]]);
      derivation.least[d] = static_cast<std::int32_t>(readable.lo[d]);
      derivation.most[d] = static_cast<std::int32_t>(readable.hi[d]);
      const std::int64_t last_anchor = term.step[d] * (term.region.extent(d) - 1);
      derivation.is_whole &= std::min<std::int64_t>(0, last_anchor) + offsets.lo[d] >= readable.lo[d] &&
                             std::max<std::int64_t>(0, last_anchor) + offsets.hi[d] <= readable.hi[d];
    }
    return derivation;
  }

  Place parcel_of(const Contribution& term, int section) {
    Parcels& parcels = schedule_.parcels;
    if (!term.is_derived) return parcels.add_filled(section, in_memory_order(term.region), source_of(term));
    const Place parcel = parcels.add(section, in_memory_order(term.region));
    parcels.derived.push_back(derivation_of(term, Action::Copy, parcel));
    return parcel;
  }

  /// Whether nothing but the old value precedes term n at any of its points.
  [[nodiscard]] bool comes_first(std::size_t n) const {
    constexpr std::size_t most_compared = 256;
    const auto meets = [&](const Contribution* earlier) { return earlier->region.meets(terms_[n]->region); };
    return rule_.action == Action::Copy ||
           (n < most_compared && std::none_of(terms_.begin(), terms_.begin() + static_cast<std::ptrdiff_t>(n), meets));
  }

  void receive(int holder) {
    find_terms(holder);
    const int local = local_number(rule_.to, holder);
    const bool is_in_place =
        std::any_of(terms_.begin(), terms_.end(), [](const Contribution* term) { return term->is_own; });
    if (!is_in_place && rule_.action == Action::Add && !terms_.empty()) {
      Region all = terms_.front()->region;
      for (const Contribution* term : terms_) all = all.joined(term->region);
      schedule_.transfers.push_back({in_memory_order(all), place_in(local, in_memory_order(all.lo)), true, false});
    }
    for (std::size_t n = 0; n < terms_.size(); ++n) {
      const Contribution& term = *terms_[n];
      Transfer transfer{in_memory_order(term.region), {}, term.is_own, local_number(rule_.from, term.from) < 0};
      if (transfer.is_remote) {
        transfer.from =
            schedule_.parcels.add(section_for(Section::Receive, owner_of(rule_.from, term.from)), transfer.region);
      } else if (term.is_derived && (op_ == ADD_ATOMIC || (!is_in_place && comes_first(n)))) {
        schedule_.direct.push_back(derivation_of(term, rule_.action, place_in(local, transfer.region.lo)));
        continue;
      } else {
        transfer.from =
            term.is_derived || term.is_overwritten ? parcel_of(term, Parcels::saved_section) : source_of(term);
      }
      schedule_.transfers.push_back(transfer);
    }
    schedule_.first_transfer.push_back(schedule_.transfers.size());
    schedule_.corners.push_back(in_memory_order(rule_.to.layout.boxes[holder / rule_.to.parts].lo));
    for (const Region& part : rule_.zeroed(holder)) {
      const Place here = place_in(local, in_memory_order(part.lo));
      schedule_.zeroing.push_back(move_of(Action::Zero, here, here, in_memory_order(part)));
    }
  }

  [[nodiscard]] std::vector<int> remote_receivers() const {
    const LayoutData& layout = rule_.to.layout;
    std::vector<int> boxes;
    if (layout.local_boxes.size() == layout.boxes.size()) return boxes;
    for (const int box : rule_.from.layout.local_boxes)
      layout.for_each_image(rule_.around(box), [&](int other, const Index3& /*shift*/) {
        if (layout.local_index[other] < 0) boxes.push_back(other);
      });
    std::sort(boxes.begin(), boxes.end());
    boxes.erase(std::unique(boxes.begin(), boxes.end()), boxes.end());
    return boxes;
  }

  void send(int holder) {
    find_terms(holder);
    for (const Contribution* term : terms_)
      if (local_number(rule_.from, term->from) >= 0)
        parcel_of(*term, section_for(Section::Send, owner_of(rule_.to, holder)));
  }

  Rule& rule_;
  AxisOrder order_;
  Op op_;
  Schedule schedule_;
  std::map<std::pair<Section::Kind, int>, int> sections_;
  std::vector<Contribution> found_;
  std::vector<const Contribution*> terms_;  // in turn
};

}  // namespace

Schedule schedule_of(Rule& rule, const AxisOrder& order, Op op) { return Scheduler(rule, order, op).build(); }

}  // namespace SameSum::Impl
