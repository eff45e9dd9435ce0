#include "SameSum/particles/TermCache.hpp"

#include <new>

namespace SameSum::Impl {
namespace {

constexpr std::size_t max_blocks = 2048;

/// A block's tag holds its coordinates in this many bits each. Terms past them go straight to the pages.
constexpr int tag_bits(int dimensions) { return dimensions == 3 ? 21 : 31; }
constexpr std::uint64_t far_tag = std::uint64_t{1} << 63U;
constexpr std::int64_t tag_bias = 1024;  // points, for those below the domain

}  // namespace

void TermCache::start(HostWriter& writer, int dimensions) {
  writer_ = &writer;
  dimensions_ = dimensions;
  const auto count = static_cast<std::size_t>(writer.target().components) << set_bits;
  if (entries_.size() < count) entries_.resize(count);
  listed_.reserve(count);
  blocks_.reserve(max_blocks);
  free_.reserve(max_blocks);
}

template <int Dim>
void TermCache::take_queue_in() {
  alignas(64) std::uint64_t tag[queue_length];
  alignas(64) std::uint64_t number[queue_length];
  alignas(64) std::uint64_t offset[queue_length];
  alignas(64) std::int64_t pieces[3][queue_length];
  const std::size_t count = std::exchange(queued_, 0);
  const Point first = writer_->target().frame.first_index;
  for (std::size_t n = 0; n < count; ++n) {
    std::uint64_t packed = 0;
    std::uint64_t beyond = 0;
    std::uint64_t set = queue_.component[n];
    std::uint64_t place = 0;
    SAMESUM_UNROLL
    for (int d = Dim - 1; d >= 0; --d) {
      const int shift = block_shift(Dim, d);
      const int bits = (set_bits + Dim - 1 - d) / Dim;
      const std::uint64_t at =
          static_cast<std::uint64_t>(queue_.index[d][n]) + static_cast<std::uint64_t>(tag_bias - first[d]);
      packed = (packed << tag_bits(Dim)) | (at >> shift);
      beyond |= at >> (shift + tag_bits(Dim));
      set = (set << bits) | ((at >> shift) & ((1U << bits) - 1));
      place = (place << shift) | (at & ((1U << shift) - 1));
    }
    tag[n] = beyond != 0 ? far_tag : packed;
    number[n] = set;
    offset[n] = place;
    const WordPair pair = WordPair::of(queue_.term[n]);
    pieces[0][n] = pair.low;
    pieces[1][n] = pair.high;
    pieces[2][n] = pair.word;
  }

  Entry* entries = entries_.data();
  if (writer_->target().is_plain) {
    for (std::size_t n = 0; n < count; ++n) {
      Entry& entry = entries[number[n]];
      if (entry.tag != tag[n]) {
        miss(entry, tag[n], n);
        continue;
      }
      std::int64_t& sum = entry.sums[offset[n]].word[0];
      sum = Kokkos::bit_cast<std::int64_t>(Kokkos::bit_cast<double>(sum) + queue_.term[n]);
    }
    return;
  }
  for (std::size_t n = 0; n < count; ++n) {
    Entry& entry = entries[number[n]];
    if (entry.tag != tag[n] || !entry.sums[offset[n]].try_add({pieces[0][n], pieces[1][n], pieces[2][n]}, entry.base))
        [[unlikely]]
      if (!is_nothing(queue_.term[n])) miss(entry, tag[n], n);
  }
}

void TermCache::take_queue() noexcept {
  if (dimensions_ == 1) take_queue_in<1>();
  if (dimensions_ == 2) take_queue_in<2>();
  if (dimensions_ == 3) take_queue_in<3>();
}

[[gnu::noinline]] void TermCache::miss(Entry& entry, std::uint64_t tag, std::size_t n) {
  const Target& target = writer_->target();
  const int component = component_of(entry);
  const double term = queue_.term[n];
  const Index index{{queue_.index[0][n], queue_.index[1][n], queue_.index[2][n]}};
  Point point{};
  if (is_nothing(term) || !target.narrow_or_report(index.minus<3>(target.frame.first_index), component, point)) return;
  writer_->add_term(point, component, term, -1);

  const Parts<double> parts(term);
  if (!parts.is_finite() || tag == far_tag) return;
  if (entry.tag == tag) {
    const std::int64_t word = WordPair::of(term).word;
    if (word >= entry.base + WordSum::pairs) {
      open(entry, tag, point, parts.biased_exponent());
    } else if (word >= entry.base) {
      WordSum& full = entry.sums[target.blocks.offset_of(point)];
      writer_->add_sum(point, component, std::exchange(full, {}).value(static_cast<int>(entry.base)));
    } else if (++entry.underflows == page_points) {
      close(entry);
    }
    return;
  }

  // A block must be wanted often enough to pay for its flush, and more often to displace another.
  if (std::exchange(entry.wanted, tag) != tag) entry.misses = entry.top = 0;
  entry.top = std::max(entry.top, parts.biased_exponent());
  if (++entry.misses > (entry.tag != no_tag ? 70 : 12)) open(entry, tag, point, entry.top);
}

void TermCache::open(Entry& entry, std::uint64_t tag, const Point& point, int top) {
  close(entry);
  if (free_.empty() && blocks_.size() == max_blocks) close_all();
  if (free_.empty()) {
    std::unique_ptr<Sums> sums(new (std::nothrow) Sums{});
    if (!sums) return;
    free_.push_back(blocks_.emplace_back(std::move(sums))->data());
  }
  if (!entry.is_listed) listed_.push_back(&entry);
  constexpr int room_above = 4;
  entry = {.tag = tag, .sums = free_.back(), .base = WordSum::base_for(top + room_above), .is_listed = true};
  for (int d = 0; d < 3; ++d) entry.corner[d] = point[d] & -(1 << block_shift(dimensions_, d));
  free_.pop_back();
}

void TermCache::close(Entry& entry) {
  if (std::exchange(entry.tag, no_tag) == no_tag) return;
  WordSum* sums = entry.sums;
  if (writer_ != nullptr) {
    const Span span{entry.corner, writer_->target().blocks.extent()};
    if (writer_->target().is_plain) {
      writer_->add_sums(span, component_of(entry), [=](int n) { return Kokkos::bit_cast<double>(sums[n].word[0]); });
    } else {
      writer_->add_sums(span, component_of(entry),
                        [=, base = static_cast<int>(entry.base)](int n) { return sums[n].value(base); });
    }
  }
  std::fill_n(sums, page_points, WordSum{});
  free_.push_back(sums);
}

void TermCache::flush() {
  take_queue();
  close_all();
}

void TermCache::close_all() {
  for (Entry* entry : listed_) {
    close(*entry);
    entry->is_listed = false;
  }
  listed_.clear();
}

void TermCache::discard() {
  writer_ = nullptr;
  queued_ = 0;
  close_all();
}

}  // namespace SameSum::Impl
