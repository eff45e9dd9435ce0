#include "SameSum/particles/HostSplines.hpp"

#include <cmath>
#include <new>

#include "SameSum/particles/HostBucket.hpp"

namespace SameSum::Impl {
namespace {

constexpr int batch_length = 256;

/// Sheets of one size, reused most recent first so that they stay in cache.
class SheetPool {
 public:
  void start(int columns) {
    if (columns != columns_) *this = {};
    columns_ = columns;
  }

  double* take() {
    if (free_.empty()) {
      constexpr std::size_t sheets = 64;
      constexpr std::size_t line = 64;
      const std::size_t length = std::size_t{sheet_length} * columns_;
      double* slab = slabs_.emplace_back(sheets * length + line).data();
      slab += (line - reinterpret_cast<std::uintptr_t>(slab) % line) / sizeof(double);
      for (std::size_t s = sheets; s-- > 0;) free_.push_back(slab + s * length);
    }
    double* sheet = free_.back();
    free_.pop_back();
    return sheet;
  }

  void give_back(std::vector<double*>& sheets) {
    free_.insert(free_.end(), sheets.rbegin(), sheets.rend());
    sheets.clear();
  }

  [[nodiscard]] std::size_t bytes() const { return slabs_.empty() ? 0 : slabs_.size() * slabs_[0].size() * sizeof(double); }

 private:
  int columns_ = 0;
  std::vector<std::vector<double>> slabs_;
  std::vector<double*> free_;
};

}  // namespace

class HostSplines::Sorter {
 public:
  void deposit(const Job& job, const HostReader& reader, std::atomic<bool>* locks, std::int64_t first, std::int64_t last) {
    job_ = &job;
    reader_ = reader;
    columns_ = reader.dimensions + job.target.components;
    summer_.start(job, reader.dimensions, reader.order, locks);
    sheets_.start(columns_);
    batch_.resize(std::size_t{batch_length} * columns_);
    states_.resize(job.target.blocks.slots);
    ++call_;
    limit_ = max_bucket_particles;
    const std::int64_t most_held = std::max<std::int64_t>(limit_, std::min<std::int64_t>(std::int64_t{1} << 23, last - first) / columns_);

    const Lists& lists = job.lists;
    for (int list = lists.list_with(&ListHeader::first_particle, first); first < last; ++list) {
      for (const auto end = std::min(last, lists.headers[list + 1].first_particle); first < end;) {
        const auto count = static_cast<int>(std::min<std::int64_t>(batch_length, end - first));
        const int latest = sort_batch(list, first, count);
        first += count;
        if (held_ >= limit_) limit_ = std::min(most_held, drain(latest) ? 2 * limit_ : limit_);
      }
    }
    drain(-1);
  }

  [[nodiscard]] std::size_t bytes() const { return sheets_.bytes() + summer_.bytes() + states_.size() * sizeof(SlotState); }

 private:
  struct SlotState {
    int bucket = -1;
    unsigned drained_in_call = 0;
  };

  /// Turns positions into coordinates, and finds for each particle a key that differs between the batch's blocks.
  /// The key is negative for a particle that needs a closer look.
  template <int Dim>
  void find_keys(const Span& trusted, int count) {
    const Frame frame = job_->target.frame;
    const bool is_in_cells = reader_.is_in_cells;
    for (int n = 0; n < count; ++n) keys_[n] = is_active_[n] ? 0 : -1;
    for (int d = 0; d < Dim; ++d) {
      const double* __restrict raw = batch_.data() + d * batch_length;
      double* __restrict coordinates = coordinates_[d].data();
      const double lo = std::max(trusted.lo[d], 0);
      const double hi = std::min(trusted.lo[d] + trusted.extent[d], frame.cells[d]);
      const int shift = block_shift(Dim, d);
      const std::int64_t stride = key_strides_[d];
      for (int n = 0; n < count; ++n) {
        const double u = coordinates[n] = is_in_cells ? raw[n] : frame.coordinate<double>(d, raw[n]);
        const bool is_plain = (u >= lo) & (u < hi) & (keys_[n] >= 0);
        const std::int64_t block = static_cast<int>(is_plain ? u : 0) >> shift;
        keys_[n] = is_plain ? keys_[n] + block * stride : -1;
      }
    }
  }

  /// Returns the slot of the last particle.
  int sort_batch(int list, std::int64_t first, int count) {
    const Lists& lists = job_->lists;
    const Target& target = job_->target;
    const ListHeader& header = lists.headers[list];
    reader_.load(&lists.object<char>(list), target.frame, first - header.first_particle, count, 0, target.components,
                 {batch_.data(), batch_length, is_active_.data()});
    double keys_needed = 1;
    for (int d = 0; d < 3; ++d) {
      key_strides_[d] = static_cast<std::int64_t>(std::min(keys_needed, 0x1p30));
      keys_needed *= (target.frame.cells[d] >> target.blocks.shift[d]) + 1;
    }
    const Span trusted = keys_needed < 0x1p30 ? header.cells : Span{};
    if (reader_.dimensions == 1) find_keys<1>(trusted, count);
    if (reader_.dimensions == 2) find_keys<2>(trusted, count);
    if (reader_.dimensions == 3) find_keys<3>(trusted, count);

    int slot = -1;
    for (int n = 0, end = 0; n < count; n = end) {
      for (end = n + 1; end < count && keys_[end] == keys_[n];) ++end;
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

  [[nodiscard]] int slot_of(int n) const {
    Point cell{};
    for (int d = 0; d < reader_.dimensions; ++d) cell[d] = static_cast<int>(coordinates_[d][n]);
    return job_->target.blocks.slot_of(cell);
  }

  void examine(int list, int n, std::int64_t particle) {
    const Target& target = job_->target;
    double raw[3] = {};
    for (int d = 0; d < reader_.dimensions; ++d) raw[d] = batch_[d * batch_length + n];
    Located at{};
    if (!locate_or_report<3>(target, raw, reader_.is_in_cells, particle, at)) return;
    const Care care = job_->lists.care_for(target, list, at.cell[0], at.cell[1], at.cell[2], particle);
    if (care == Care::None) return;
    if (care == Care::Windows && Span{{}, target.frame.cells}.holds(at.cell)) return append(slot_of(n), n, 1);
    for (int c = 0; c < target.components; ++c) summer_.add_particle(at, batch_[(reader_.dimensions + c) * batch_length + n], c, particle);
  }

  void append(int slot, int first, int count) {
    int& number = states_[slot].bucket;
    if (number < 0) {
      if (open_ == buckets_.size()) buckets_.emplace_back();
      number = static_cast<int>(open_++);
      buckets_[number].slot = slot;
    }
    Bucket& bucket = buckets_[number];
    while (count > 0) {
      if (bucket.count == max_bucket_particles) empty(bucket);
      const int at = bucket.count % sheet_length;
      if (at == 0) bucket.sheets.push_back(sheets_.take());
      const int length = std::min(count, sheet_length - at);
      for (int column = 0; column < columns_; ++column) {
        const double* from = (column < reader_.dimensions ? coordinates_[column].data() : batch_.data() + column * batch_length) + first;
        double* to = bucket.sheets.back() + column * sheet_length + at;
        if (length == 1) {
          *to = *from;
        } else {
          for (int n = 0; n < length; ++n) to[n] = from[n];
        }
      }
      bucket.count += length;
      held_ += length;
      first += length;
      count -= length;
    }
  }

  void empty(Bucket& bucket) {
    summer_.add_bucket(bucket);
    sheets_.give_back(bucket.sheets);
    held_ -= bucket.count;
    bucket.count = 0;
  }

  /// Empties all buckets but that of `kept_slot`. Returns whether holding more particles would have saved work:
  /// that is so when blocks come back after they were emptied.
  bool drain(int kept_slot) {
    std::int64_t repeated = 0;
    const std::int64_t held = held_;
    std::size_t still_open = 0;
    for (std::size_t b = 0; b < open_; ++b) {
      SlotState& state = states_[buckets_[b].slot];
      if (buckets_[b].slot == kept_slot) {
        std::swap(buckets_[0], buckets_[b]);
        state.bucket = 0;
        still_open = 1;
        continue;
      }
      if (state.drained_in_call == call_) repeated += std::min(32 * buckets_[b].count, 2048);
      state = {-1, call_};
      empty(buckets_[b]);
    }
    open_ = still_open;
    return repeated > held / 6;
  }

  const Job* job_ = nullptr;
  HostReader reader_{};
  int columns_ = 0;
  unsigned call_ = 0;
  std::int64_t held_ = 0;
  std::int64_t limit_ = 0;
  std::array<std::int64_t, 3> key_strides_{};
  std::vector<double> batch_;
  alignas(64) std::array<std::array<double, batch_length>, 3> coordinates_{};
  alignas(64) std::array<std::int64_t, batch_length> keys_{};
  alignas(64) std::array<bool, batch_length> is_active_{};
  std::vector<SlotState> states_;
  std::vector<Bucket> buckets_;
  std::size_t open_ = 0;
  SheetPool sheets_;
  BucketSummer summer_;
};

HostSplines::HostSplines() = default;
HostSplines::~HostSplines() = default;

void HostSplines::prepare(int workers, int slots) {
  if (locks_.empty()) locks_ = std::vector<std::atomic<bool>>(slots + 1);
  sorters_.resize(std::max<std::size_t>(sorters_.size(), workers));
}

void HostSplines::work(const Job& job, const HostReader& reader, int worker, int workers) {
  const std::int64_t particles = job.lists.headers[job.lists.count].first_particle;
  const std::int64_t share = (particles + workers - 1) / workers;
  const std::int64_t first = std::min(particles, share * worker);
  try {
    if (!sorters_[worker]) sorters_[worker] = std::make_unique<Sorter>();
    sorters_[worker]->deposit(job, reader, locks_.data(), first, std::min(particles, first + share));
  } catch (const std::bad_alloc&) {
    sorters_[worker].reset();
    ran_out_of_memory_ = true;
  }
}

void HostSplines::check() {
  if (ran_out_of_memory_.exchange(false)) throw std::bad_alloc();
}

std::size_t HostSplines::bytes() const {
  std::size_t total = 0;
  for (const auto& sorter : sorters_) total += sorter ? sorter->bytes() : 0;
  return total;
}

}  // namespace SameSum::Impl
