#include "SameSum/particles/BucketSorter.hpp"

#include <cmath>
#include <cstring>

namespace SameSum::Impl {

void BucketSorter::deposit(const Job& job, const HostReader& reader, HostWriter& writer, std::int64_t first,
                           std::int64_t last) {
  job_ = &job;
  reader_ = reader;
  const int columns = reader.dimensions + job.target.components;
  if (std::exchange(columns_, columns) != columns) {
    slabs_.clear();
    free_sheets_.clear();
  }
  summer_.start(writer, lookahead_, reader.dimensions, reader.order);
  batch_.resize(std::size_t{batch_length} * columns_);
  sources_.resize(columns_);
  for (int c = 0; c < columns_; ++c)
    sources_[c] = c < reader.dimensions ? coordinates_[c].data() : &batch_[std::size_t{batch_length} * c];
  states_.resize(job.target.blocks.slots);
  ++call_;
  double keys_needed = 1;
  for (int d = 0; d < 3; ++d) {
    key_strides_[d] = static_cast<int>(std::min(keys_needed, 0x1p30));
    keys_needed *= (job.target.frame.cells[d] >> job.target.blocks.shift[d]) + 1;
  }
  has_keys_ = keys_needed < 0x1p30;

  constexpr std::int64_t least_bytes = 1 << 21;
  const std::int64_t sheet_bytes = std::int64_t{sizeof(double)} * sheet_length * columns_;
  const std::int64_t most_sheets =
      std::clamp<std::int64_t>(8 * (last - first), least_bytes, 32 * least_bytes) / sheet_bytes;
  std::int64_t interval = max_bucket_particles / 2;
  std::int64_t next_drain = first + interval;
  for_each_list_part(job.lists, first, last, [&](int list, std::int64_t begin, std::int64_t end) {
    const std::int64_t origin = job.lists.headers[list].first_particle;
    while (begin < end) {
      const auto count = static_cast<int>(std::min<std::int64_t>(batch_length, end - begin));
      const std::int64_t next = begin + count - origin;
      lookahead_ = {reader.prefetch, &job.lists.object<char>(list), next,
                    std::min(end - origin, next + max_bucket_particles)};
      const int latest = sort_batch(list, begin, count);
      begin += count;
      if (sheets_in_use_ > most_sheets) drain(-1, 0);
      if (begin < next_drain) continue;
      // Small buckets wait: they hold particles that have drifted, or more will come.
      if (const std::int64_t held = held_; drain(latest, 256))
        interval = 2 * std::min(std::max(interval, held), last - first);
      next_drain = begin + interval;
    }
  });
  drain(-1, 0);
}

std::size_t BucketSorter::bytes() const {
  return (slabs_.empty() ? 0 : slabs_.size() * slabs_[0].size() * sizeof(double)) + summer_.bytes() +
         states_.size() * sizeof(SlotState);
}

/// Turns positions into coordinates, and gives each particle its block's key, or -1 if it needs a closer look.
template <int Dim>
[[gnu::noinline]] void BucketSorter::find_keys(const Span& trusted, int count) {
  const Frame frame = reader_.is_in_cells ? job_->target.frame.in_cells() : job_->target.frame;
  int* __restrict keys = keys_.data();
  const auto* __restrict is_active = reinterpret_cast<const unsigned char*>(is_active_.data());
  for (int n = 0; n < count; ++n) keys[n] = is_active[n] - 1;
  for (int d = 0; d < Dim; ++d) {
    const double* __restrict raw = &batch_[std::size_t{batch_length} * d];
    double* __restrict coordinates = coordinates_[d].data();
    const int lo = std::max(trusted.lo[d], 0);
    const int hi = std::min(trusted.lo[d] + trusted.extent[d], frame.cells[d]);
    const double below = lo - 1;
    const double above = hi;
    const int shift = block_shift(Dim, d);
    const auto stride = static_cast<unsigned>(key_strides_[d]);
    for (int n = 0; n < count; ++n) {
      const double u = coordinates[n] = frame.coordinate<double>(d, raw[n]);
      const double not_nan = u > below ? u : below;
      const int cell = static_cast<int>(std::floor(not_nan < above ? not_nan : above));
      const int outside = (keys[n] | (cell - lo) | (hi - 1 - cell)) >> 31;
      keys[n] =
          static_cast<int>(static_cast<unsigned>(keys[n]) + static_cast<unsigned>(cell >> shift) * stride) | outside;
    }
  }
}

/// Returns the slot of the last particle.
int BucketSorter::sort_batch(int list, std::int64_t first, int count) {
  const Lists& lists = job_->lists;
  const Target& target = job_->target;
  const ListHeader& header = lists.headers[list];
  reader_.load(&lists.object<char>(list), target.frame, first - header.first_particle, count, 0, target.components,
               {batch_.data(), batch_length, is_active_.data()});
  const Span trusted = has_keys_ ? header.cells : Span{};
  if (reader_.dimensions == 1) find_keys<1>(trusted, count);
  if (reader_.dimensions == 2) find_keys<2>(trusted, count);
  if (reader_.dimensions == 3) find_keys<3>(trusted, count);

  int slot = -1;
  for (int n = 0, end = 0; n < count; n = end) {
    constexpr int stride = 16;
    end = n + 1;
    if (end < count && keys_[end] == keys_[n]) {
      while (end + stride <= count && std::memcmp(&keys_[end - 1], &keys_[end], stride * sizeof(int)) == 0)
        end += stride;
      while (end < count && keys_[end] == keys_[n]) ++end;
    }
    slot = keys_[n] >= 0 ? slot_of(n) : -1;
    if (slot >= 0 && (lists.trusts_own_cells() || target.blocks.marks_of[slot] < 0)) {
      append(slot, n, end - n);
    } else {
      for (int m = n; m < end; ++m)
        if (is_active_[m]) examine(list, m, first + m);
    }
  }
  return slot;
}

inline int BucketSorter::slot_of(int n) const {
  return job_->target.blocks.slot_of({{static_cast<int>(coordinates_[0][n]), static_cast<int>(coordinates_[1][n]),
                                       static_cast<int>(coordinates_[2][n])}});
}

void BucketSorter::examine(int list, int n, std::int64_t particle) {
  const Target& target = job_->target;
  double raw[3] = {};
  for (int d = 0; d < reader_.dimensions; ++d) raw[d] = batch_[d * batch_length + n];
  Located at{};
  if (!locate_or_report<3>(target, raw, reader_.is_in_cells, particle, at)) return;
  const Care care = job_->lists.care_for<3>(target, job_->lists.headers[list], at.cell, particle);
  if (care == Care::None) return;
  if (care == Care::Windows && Span{{}, target.frame.cells}.holds(at.cell)) return append(slot_of(n), n, 1);
  for (int c = 0; c < target.components; ++c)
    summer_.add_particle(at, sources_[reader_.dimensions + c][n], c, particle);
}

inline Bucket& BucketSorter::bucket_with_room(int slot) {
  int& number = states_[slot].bucket;
  if (number < 0) {
    if (open_ == buckets_.size()) buckets_.emplace_back();
    number = static_cast<int>(open_++);
    buckets_[number].slot = slot;
  }
  Bucket& bucket = buckets_[number];
  if (bucket.count % sheet_length == 0) {
    if (bucket.count == max_bucket_particles) empty(bucket);
    bucket.sheets.push_back(bucket.last_sheet = take_sheet());
  }
  return bucket;
}

inline void BucketSorter::append(int slot, int first, int count) {
  held_ += count;
  while (count > 0) {
    Bucket& bucket = bucket_with_room(slot);
    double* to = bucket.last_sheet + bucket.count % sheet_length;
    const int length = std::min(count, sheet_length - bucket.count % sheet_length);
    for (const double* column : sources_) {
      if (length == 1) {
        *to = column[first];
        __builtin_prefetch(to + 8, 1);
      } else {
        std::memcpy(to, column + first, length * sizeof(double));
      }
      to += sheet_length;
    }
    bucket.count += length;
    first += length;
    count -= length;
  }
}

double* BucketSorter::take_sheet() {
  if (free_sheets_.empty()) {
    constexpr std::size_t sheets = 64;
    constexpr std::size_t line = 64;
    const std::size_t length = std::size_t{sheet_length} * columns_;
    double* slab = slabs_.emplace_back(sheets * length + line).data();
    slab += (line - reinterpret_cast<std::uintptr_t>(slab) % line) / sizeof(double);
    for (std::size_t s = sheets; s-- > 0;) free_sheets_.push_back(slab + s * length);
  }
  double* sheet = free_sheets_.back();
  free_sheets_.pop_back();
  ++sheets_in_use_;
  return sheet;
}

void BucketSorter::empty(Bucket& bucket) {
  summer_.add_bucket(bucket);
  free_sheets_.insert(free_sheets_.end(), bucket.sheets.rbegin(), bucket.sheets.rend());
  sheets_in_use_ -= std::ssize(bucket.sheets);
  bucket.sheets.clear();
  held_ -= std::exchange(bucket.count, 0);
}

/// Empties the buckets of at least `least` particles, but not that of `kept_slot`. Returns whether holding more
/// particles would have saved work: that is so when blocks come back after they were emptied.
bool BucketSorter::drain(int kept_slot, int least) {
  int emptied = 0;
  int repeated = 0;
  std::size_t still_open = 0;
  for (std::size_t b = 0; b < open_; ++b) {
    SlotState& state = states_[buckets_[b].slot];
    if (buckets_[b].count < least || buckets_[b].slot == kept_slot) {
      state.bucket = static_cast<int>(still_open);
      if (still_open != b) std::swap(buckets_[still_open], buckets_[b]);
      ++still_open;
      continue;
    }
    ++emptied;
    if (state.drained_in_call == call_ && buckets_[b].count < max_bucket_particles / 2) ++repeated;
    state = {-1, call_};
    empty(buckets_[b]);
  }
  open_ = still_open;
  return repeated >= 2 && 2 * repeated > emptied;
}

}  // namespace SameSum::Impl
