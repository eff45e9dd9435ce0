#include "SameSum/particles/Strategies.hpp"

namespace SameSum::Impl {
namespace {

constexpr std::int64_t max_batch_particles = std::int64_t{1} << 28;

struct FillBins {
  Lists lists;
  Batch batch;
  const int* slots;
  KeyCounters next_place;
  int* binned;

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team) const {
    batch.for_each_postponed(team, lists.run(batch.first_run + team.league_rank()), [&](int n, int particle) {
      if (slots[n] >= 0) binned[Kokkos::atomic_fetch_add(next_place.of(slots[n]), 1)] = particle;
    });
  }
};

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
int DepositStrategies<Exec>::bin(const Call& call, const Batch& batch, std::int64_t count, bool one_per_slot) {
  const int slots = call.job.target.blocks.slots;
  const auto bins = static_cast<int>(one_per_slot ? slots : PlaceBins::most_bins(slots, count));
  slots_.reserve(with_room_to_grow(batch.particles, slots_.capacity()));
  binned_.reserve(with_room_to_grow(count, binned_.capacity()));
  bins_.reserve(with_room_to_grow(bins, bins_.capacity()));
  const KeyCounters counters = zeroed_counters(call.exec, counts_, slots);
  call.launcher.find_slots(call.exec, call.job, batch, slots_.data(), counters);
  for_each_index("SameSum::deposit::place_bins", call.exec, slots,
                 PlaceBins{one_per_slot ? slots_by_color_.data() : nullptr, counters, bins_.data()});
  for_each_team<list_threads>("SameSum::deposit::fill_bins", call.exec, batch.runs,
                              FillBins{call.job.lists, batch, slots_.data(), counters, binned_.data()});
  return bins;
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
    if (tally.postponed > before) {
      const int teams = bin(call, batch, static_cast<std::int64_t>(tally.postponed - before), false);
      const int* bin_count = KeyCounters{counts_.data(), 0}.bins_made();
      call.launcher.deposit_bins(call.exec, call.job, batch, {binned_.data(), bins_.data(), bin_count, false}, teams);
      call.store.read_tally(call.exec);
    }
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
    bin(call, batch, batch.particles, true);
    for (std::size_t color = 0; color + 1 < first_of_color_.size(); ++color)
      call.launcher.deposit_bins(call.exec, call.job, batch,
                                 {binned_.data(), bins_.data() + first_of_color_[color], nullptr, true},
                                 first_of_color_[color + 1] - first_of_color_[color]);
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
