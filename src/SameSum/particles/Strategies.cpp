#include "SameSum/particles/Strategies.hpp"

namespace SameSum::Impl {
namespace {

constexpr std::int64_t max_batch_particles = std::int64_t{1} << 28;

// Records are made for a quarter of the particles at a time, or for as many as fill this.
constexpr std::int64_t least_record_bytes = std::int64_t{1} << 29;

std::int64_t run_count(const Lists& lists) { return lists.headers[lists.count].first_run; }

}  // namespace

template <class Exec>
Batch DepositStrategies<Exec>::next_batch(const Call& call, std::int64_t first_run, std::int64_t max_runs) {
  const Lists& lists = call.lists_on_host;
  const auto runs = std::min({max_runs, run_count(lists) - first_run, max_batch_particles / lists.run_length});
  const std::int64_t first = lists.run(first_run).first_particle;
  const Run last = lists.run(first_run + runs - 1);
  const auto particles = static_cast<int>(last.first_particle + last.count - first);
  strays_.reserve(with_room_to_grow(particles, strays_.capacity()));
  return {first_run, first, static_cast<int>(runs), particles, strays_.data(), nullptr};
}

template <class Exec>
Bins DepositStrategies<Exec>::bin(const Call& call, const Batch& batch, std::int64_t count, int record_length,
                                  bool one_per_slot) {
  const int slots = call.job.target.blocks.slots;
  binned_.reserve(with_room_to_grow(count, binned_.capacity()));
  records_.reserve(with_room_to_grow(count * record_length, records_.capacity()));
  bins_.reserve(with_room_to_grow(one_per_slot ? slots : PlaceBins::most_bins(slots, count), bins_.capacity()));
  const KeyCounters counters = zeroed_counters(call.exec, counts_, slots);
  const Bins bins{binned_.data(), record_length > 0 ? records_.data() : nullptr, bins_.data(),
                  one_per_slot ? nullptr : counters.bins_made(), one_per_slot};
  call.launcher.sort_pass(call.exec, call.job, batch, counters, {});
  for_each_index("SameSum::deposit::place_bins", call.exec, slots,
                 PlaceBins{one_per_slot ? slots_by_color_.data() : nullptr, counters, bins_.data()});
  call.launcher.sort_pass(call.exec, call.job, batch, counters, bins);
  return bins;
}

template <class Exec>
void DepositStrategies<Exec>::add_postponed(const Call& call, const Batch& batch, std::int64_t count) {
  const int length = call.launcher.record_length(call.job.target.components);
  const std::int64_t bytes = count * length * std::int64_t{sizeof(double)};
  const auto parts =
      static_cast<int>(std::clamp<std::int64_t>((bytes + least_record_bytes / 8) / least_record_bytes, 1, 4));
  const int runs_each = (batch.runs + parts - 1) / parts;
  for (int done = 0; done < batch.runs; done += runs_each) {
    Batch part = batch;
    part.first_run += done;
    part.postponed += done;
    part.runs = std::min(runs_each, batch.runs - done);
    // Each end of the part may have moved by a quarter of a run.
    const std::int64_t most = std::min(count, std::int64_t{part.runs + 1} * call.lists_on_host.run_length);
    call.launcher.deposit_bins(call.exec, call.job, part, bin(call, part, most, length, false),
                               static_cast<int>(PlaceBins::most_bins(call.job.target.blocks.slots, most)));
  }
  call.store.read_tally(call.exec);
}

template <class Exec>
void DepositStrategies<Exec>::in_given_order(const Call& call) {
  const std::int64_t runs = run_count(call.lists_on_host);
  for (std::int64_t first = 0; first < runs;) {
    Batch batch = next_batch(call, first, runs);
    postponed_.reserve(with_room_to_grow(batch.runs, postponed_.capacity()));
    batch.postponed = postponed_.data();
    const std::uint64_t before = call.store.last_tally().postponed;
    call.launcher.deposit_runs(call.exec, call.job, batch);
    const Tally tally = call.store.read_tally(call.exec);
    if (tally.fault.kind != 0) return;
    if (tally.postponed > before) add_postponed(call, batch, static_cast<std::int64_t>(tally.postponed - before));
    first += batch.runs;
  }
}

template <class Exec>
void DepositStrategies<Exec>::set_colors(const Exec& exec, const std::vector<std::vector<int>>& classes) {
  std::vector<int> slots;
  for (const auto& members : classes) {
    slots.insert(slots.end(), members.begin(), members.end());
    first_of_color_.push_back(static_cast<int>(slots.size()));
  }
  slots_by_color_.adopt(exec, std::move(slots));
}

template <class Exec>
void DepositStrategies<Exec>::by_color(const Call& call) {
  const std::int64_t runs = run_count(call.lists_on_host);
  for (std::int64_t first = 0; first < runs;) {
    const Batch batch = next_batch(call, first, runs);
    Bins bins = bin(call, batch, batch.particles, 0, true);
    for (std::size_t color = 0; color + 1 < first_of_color_.size(); ++color) {
      bins.bins = bins_.data() + first_of_color_[color];
      call.launcher.deposit_bins(call.exec, call.job, batch, bins, first_of_color_[color + 1] - first_of_color_[color]);
    }
    first += batch.runs;
  }
  call.store.read_tally(call.exec);
}

template <class Exec>
void DepositStrategies<Exec>::by_sorting(const Call& call, std::size_t budget) {
  const Target& target = call.job.target;
  const std::int64_t runs = run_count(call.lists_on_host);
  // How many terms a particle has is known only by trying, so each chunk is sized from the one before.
  for (std::int64_t first = 0, size = 1; first < runs;) {
    const Batch batch = next_batch(call, first, size);
    const TermList list = sorter_.start(call.exec, budget);
    call.launcher.list_terms(call.exec, call.job, batch, list);
    const std::uint64_t offered = sorter_.add_to(call.exec, target.pages, target.account(target.blocks.slots + 1, 0));
    const double room = 0.9 * static_cast<double>(list.capacity) / static_cast<double>(offered + 1);
    size = std::max<std::int64_t>(1, static_cast<std::int64_t>(batch.runs * std::min(room, 16.0)));
    first += batch.runs;
  }
  call.store.read_tally(call.exec);
}

SAMESUM_INSTANTIATE(DepositStrategies)

}  // namespace SameSum::Impl
