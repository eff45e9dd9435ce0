#pragma once

#include <vector>

#include "SameSum/exact/PageStore.hpp"
#include "SameSum/particles/Launcher.hpp"

namespace SameSum::Impl {

/// The ways to get a call's terms into the pages. Each ends by reading the tally.
template <class Exec>
class DepositStrategies {
 public:
  struct Call {
    const Exec& exec;
    const Launcher<Exec>& launcher;
    const Job& job;
    const Lists& lists_on_host;
    PageStore<Exec>& store;
  };

  /// Takes the particles in their own order, and bins only those that lie too scattered.
  void in_given_order(const Call& call);

  /// Bins all particles, and takes the bins of one colour at a time.
  void by_color(const Call& call);
  void set_colors(const Exec& exec, const std::vector<std::vector<int>>& classes);

  void by_sorting(const Call& call, std::size_t budget);

  [[nodiscard]] std::size_t bytes() const {
    return strays_.bytes() + postponed_.bytes() + records_.bytes() + binned_.bytes() + counts_.bytes() + bins_.bytes() +
           sorter_.bytes();
  }

 private:
  using Space = typename Exec::memory_space;

  Batch next_batch(const Call& call, std::int64_t first_run, std::int64_t max_runs);
  /// The batch has at most `count` postponed particles.
  Bins bin(const Call& call, const Batch& batch, std::int64_t count, int record_length, bool one_per_slot);
  void add_postponed(const Call& call, const Batch& batch, std::int64_t count);

  Buffer<int, Space> strays_{"SameSum::deposit::strays"};
  Buffer<Postponed, Space> postponed_{"SameSum::deposit::postponed"};
  Buffer<double, Space> records_{"SameSum::deposit::records"};
  Buffer<int, Space> binned_{"SameSum::deposit::binned"};
  Buffer<int, Space> counts_{"SameSum::deposit::bin_counts"};
  Buffer<Bin, Space> bins_{"SameSum::deposit::bins"};
  Table<int, Exec> slots_by_color_;
  std::vector<int> first_of_color_{0};
  TermSorter<Exec> sorter_;
};

}  // namespace SameSum::Impl
