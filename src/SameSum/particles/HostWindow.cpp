#include "SameSum/particles/HostWindow.hpp"

#include <cmath>

namespace SameSum::Impl {
namespace {

constexpr double most_points = 1 << 21;  // of all components
constexpr int most_components = 64;
constexpr int points_per_miss = 64;  // looking through this many costs as much as a term that goes to the pages

}  // namespace

template <class T>
bool HostWindow::Zeros<T>::reserve(std::size_t wanted) {
  if (wanted <= count) return true;
  data.reset(static_cast<T*>(std::calloc(wanted, sizeof(T))));
  count = data ? wanted : 0;
  return count > 0;
}

void HostWindow::start(HostWriter& writer, const Span& reached) {
  publish(false);
  writer_ = &writer;
  reached_ = reached;
  at_ = {};
  misses_ = 0;
  ranges_.assign(std::min(writer.target().components, most_components), {});
  patience_ = 32 + static_cast<std::int64_t>(ranges_.size() * shape().volume) / points_per_miss;
}

std::size_t HostWindow::bytes() const {
  return sums_.count * sizeof(FixedSum) + tables_.count * sizeof(FixedRange::Table);
}

void HostWindow::publish(bool is_published) noexcept {
  is_published_ = is_published;
  const bool is_plain = is_published && at_.components > 0 && writer_->target().is_plain;
  takes_plain_ = is_plain;
  for (std::size_t c = 0; c < at_.components; ++c)
    ranges_[c].held.write(tables_.data.get()[c], is_published && !is_plain);
}

void HostWindow::add_slowly(std::int64_t i, std::int64_t j, std::int64_t k, int component, double term) noexcept {
  const Target& target = writer_->target();
  const Index index{{i, j, k}};
  Point point{};
  if (!target.has_or_report(component) || is_nothing(term) ||
      !target.narrow_or_report(index.minus<3>(target.frame.first_index), component, point))
    return;
  std::uint64_t place = 0;
  const bool is_inside = at_.find<3>(index, component, place);
  if (is_inside && try_add(place, point, component, term)) return;
  writer_->add_term(point, component, term, -1);

  const Parts<double> parts(term);
  if (component >= most_components || !parts.is_finite()) return;
  Range& range = ranges_[component];
  if (range.held.multiplier(FixedRange::key_of(term)) == 0)
    range.missed_top = std::max(range.missed_top, parts.biased_exponent());
  if (++misses_ == patience_) follow(point, !is_inside);
}

bool HostWindow::try_add(std::uint64_t place, const Point& point, int component, double term) {
  FixedSum& sum = at_.sums[place];
  if (writer_->target().is_plain) {
    sum.add_plain(term);
    return true;
  }
  const FixedRange& range = ranges_[component].held;
  const std::int64_t multiplier = range.multiplier(FixedRange::key_of(term));
  if (multiplier == 0) return false;
  while (!sum.try_add(term, multiplier))
    writer_->add_sum(point, component, std::exchange(sum, {}).value(range.position()));
  return true;
}

void HostWindow::follow(const Point& point, bool is_outside) {
  flush();
  publish(false);
  misses_ = 0;
  if (at_.components == 0 && !allocate()) return;
  if (is_outside) move_to(point);
  for (Range& range : ranges_) {
    if (range.missed_top == 0) continue;
    // The terms below a range may be only its tail, so it comes down with caution.
    const bool is_too_high = range.held.is_set() && range.missed_top < range.held.top();
    range = {FixedRange(range.missed_top + (is_too_high ? FixedRange::binades - 12 : 5))};
  }
}

/// Rows are long, since hosts often order their particles by cell.
HostWindow::Placement HostWindow::shape() const {
  const double points = most_points / std::max(1.0, static_cast<double>(ranges_.size()));
  const Point block = writer_->target().blocks.extent();
  double whole[3];
  for (int d = 0; d < 3; ++d) whole[d] = reached_.extent[d] + (reached_.lo[d] & (block[d] - 1));
  const double x = std::min(whole[0], std::max(4 * std::cbrt(points), points / whole[1] / whole[2]));
  const double y = std::min(whole[1], std::max(std::sqrt(points / x), points / x / whole[2]));
  const double extent[] = {x, y, std::clamp(std::round(points / x / y), 1.0, whole[2])};

  Placement at{};
  for (int d = 0; d < 3; ++d) at.extent[d] = static_cast<std::uint64_t>(extent[d]);
  at.components = ranges_.size();
  // Odd strides keep the rows and planes out of each other's cache sets.
  at.row = at.extent[0] | 1U;
  at.plane = at.row * (at.extent[1] | 1U);
  at.volume = at.plane * (at.extent[2] | 1U);
  return at;
}

bool HostWindow::allocate() {
  Placement at = shape();
  if (!sums_.reserve(at.components * at.volume) || !tables_.reserve(at.components)) return false;
  at.sums = sums_.data.get();
  at.tables = tables_.data.get();
  at_ = at;
  return true;
}

void HostWindow::move_to(const Point& point) {
  const Target& target = writer_->target();
  for (int d = 0; d < 3; ++d) {
    const int last = target.blocks.extent()[d] - 1;
    const auto extent = static_cast<int>(at_.extent[d]);
    const int highest = reached_.lo[d] + reached_.extent[d] - extent + last;
    corner_[d] = std::max(std::min(point[d] - extent / 2, highest), reached_.lo[d]) & ~last;
    at_.lo.at[d] = std::int64_t{corner_[d]} + target.frame.first_index[d];
  }
}

/// `block` counts from the window's corner.
void HostWindow::flush_block(const Span& block, int component) {
  const auto for_each_row = [&](const auto& visit) {
    for (int k = 0; k < block.extent[2]; ++k)
      for (int j = 0; j < block.extent[1]; ++j)
        visit(at_.sums + component * at_.volume + (block.lo[2] + k) * at_.plane + (block.lo[1] + j) * at_.row +
                  block.lo[0],
              (k * block.extent[1] + j) * block.extent[0]);
  };
  const int length = block.extent[0];
  int used_rows = 0;
  for_each_row([&](const FixedSum* row, int /*n*/) {
    FixedSum::Number any = 0;
    for (int i = 0; i < length; ++i) any |= row[i].number;
    used_rows += any != 0 ? 1 : 0;
  });
  if (used_rows == 0) return;

  alignas(64) FixedSum sums[page_points];
  for_each_row([&](FixedSum* row, int n) {
    for (int i = 0; i < length; ++i) sums[n + i] = std::exchange(row[i], {});
  });
  Span span = block;
  for (int d = 0; d < 3; ++d) span.lo[d] += corner_[d];
  const int position = ranges_[component].held.position();
  if (writer_->target().is_plain) {
    writer_->add_sums(span, component, [&](int n) { return sums[n].plain(); });
  } else if (used_rows * length > 48) {
    writer_->add_sums(span, component, [&](int n) { return sums[n].value(position); });
  } else {
    for (int n = 0; n < span.points(); ++n)
      if (sums[n].number != 0) writer_->add_sum(span.point_at(n), component, sums[n].value(position));
  }
}

void HostWindow::flush() {
  const Span window{
      {}, {{static_cast<int>(at_.extent[0]), static_cast<int>(at_.extent[1]), static_cast<int>(at_.extent[2])}}};
  for (int component = 0; component < static_cast<int>(at_.components); ++component)
    for_each_part(window, writer_->target().blocks.extent(), [&](const Span& block) { flush_block(block, component); });
}

void HostWindow::discard() {
  publish(false);
  if (std::exchange(at_, {}).components > 0) sums_ = {};
}

}  // namespace SameSum::Impl
