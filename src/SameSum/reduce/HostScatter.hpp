#pragma once

#include "SameSum/exact/FixedSum.hpp"
#include "SameSum/reduce/ScatterKernels.hpp"

// The host's inner loop of scatter_add. Threads add to private sums, with no atomics.
namespace SameSum::Impl {

/// The items are cut into `copies`, and the bins into `parts`, and a thread takes one of each. Every copy costs a sum
/// for each bin, and every part a pass over the indices.
struct HostScatterShares {
  HostScatterShares(std::int64_t items, std::int64_t bins, int workers)
      : copies(std::clamp<std::int64_t>(items / (16 * bins), 1, workers)),
        parts(workers / copies),
        bins_each(((bins + parts - 1) / parts + page_points - 1) / page_points * page_points) {}

  std::int64_t copies;
  std::int64_t parts;
  std::int64_t bins_each;
};

class HostScatter {
 public:
  /// For fewer items, looking through the sums would cost more than it saves.
  static bool pays(std::int64_t items, std::int64_t bins) { return bins > 0 && items >= bins / 8; }

  /// `sums` has room for all shares. It is zero before and after.
  HostScatter(const Scatter& scatter, const Indices& indices, const HostScatterShares& shares, FixedSum* sums)
      : scatter_(scatter), indices_(indices), shares_(shares), sums_(sums) {}

  void operator()(std::int64_t worker, int /*workers*/) const {
    if (worker >= shares_.copies * shares_.parts) return;
    const std::int64_t items = scatter_.values.rows;
    const std::int64_t copy = worker / shares_.parts;
    const std::int64_t first_bin = worker % shares_.parts * shares_.bins_each;
    const Share share{items * copy / shares_.copies, items * (copy + 1) / shares_.copies, first_bin,
                      std::min(shares_.bins_each, indices_.bins - first_bin), sums_ + worker * shares_.bins_each};
    for (int column = 0; column < scatter_.values.columns && share.bins > 0; ++column) {
      const FixedRange range = range_for(share, column);
      for (std::int64_t first = share.first_item; first < share.last_item; first += batch_length)
        add_batch(share, range, column, first);
      flush(share, range, column);
    }
  }

 private:
  static constexpr int batch_length = 512;

  struct Share {
    std::int64_t first_item;
    std::int64_t last_item;
    std::int64_t first_bin;
    std::int64_t bins;
    FixedSum* sums;
  };

  [[nodiscard]] FixedRange range_for(const Share& share, int column) const {
    constexpr int room_above = 8;
    const std::int64_t step = 1 + (share.last_item - share.first_item) / ExponentTally::samples;
    ExponentTally tally{};
    for (std::int64_t item = share.first_item; item < share.last_item; item += step)
      tally.note(scatter_.value(item, column));
    return FixedRange(tally.top + room_above);
  }

  void add_batch(const Share& share, const FixedRange range, int column, std::int64_t first) const {
    constexpr int ahead = 16;
    const Scatter scatter = scatter_;
    const Indices indices = indices_;
    std::uint64_t places[batch_length + ahead];
    double terms[batch_length];
    int count = 0;
    for (std::int64_t item = first, last = std::min(first + batch_length, share.last_item); item < last; ++item) {
      places[count] = indices.checked(scatter.pages, item) - share.first_bin;
      terms[count] = scatter.value(item, column);
      count += places[count] < static_cast<std::uint64_t>(share.bins) ? 1 : 0;
    }
    std::fill_n(places + count, ahead, 0);
    FixedSum* const sums = share.sums;
    for (int n = 0; n < ahead; ++n) __builtin_prefetch(sums + places[n], 1);
    for (int n = 0; n < count; ++n) {
      __builtin_prefetch(sums + places[n + ahead], 1);
      FixedSum& sum = sums[places[n]];
      const std::int64_t multiplier = range.multiplier(FixedRange::key_of(terms[n]));
      if (scatter.is_plain) {
        sum.add_plain(terms[n]);
      } else if (multiplier == 0 || !sum.try_add(terms[n], multiplier)) [[unlikely]] {
        const std::int64_t bin = share.first_bin + static_cast<std::int64_t>(places[n]);
        if (multiplier != 0) scatter_.add(bin, column, std::exchange(sum, {}).value(range.position()));
        scatter_.spill(bin, column, terms[n]);
      }
    }
  }

  void flush(const Share& share, const FixedRange& range, int column) const {
    const Access access = shares_.copies == 1 ? Access::Exclusive : Access::Shared;
    for (std::int64_t n = 0; n < share.bins; ++n) {
      if (share.sums[n].number == 0) continue;
      const FixedSum sum = std::exchange(share.sums[n], {});
      scatter_.is_plain ? scatter_.add(share.first_bin + n, column, sum.plain())
                        : scatter_.add(share.first_bin + n, column, sum.value(range.position()), access);
    }
  }

  Scatter scatter_;
  Indices indices_;
  HostScatterShares shares_;
  FixedSum* sums_;
};

}  // namespace SameSum::Impl
