#include "SameSum/reduce/ScatterEngine.hpp"

#include <Kokkos_Profiling_ScopedRegion.hpp>
#include <iomanip>
#include <limits>
#include <optional>

#include "SameSum/exact/PageStore.hpp"
#include "SameSum/reduce/HostScatter.hpp"
#include "SameSum/support/Error.hpp"

namespace SameSum::Impl {
namespace {

constexpr const char* scatter_call = "scatter_add";
constexpr const char* scatter_plan_call = "ScatterPlan";

}  // namespace

template <class Exec>
class ScatterEngine<Exec>::State {
 public:
  void fix_indices(const Exec& exec, const Array& index, std::int64_t bins) {
    if (index.rows > std::numeric_limits<int>::max())
      fail(scatter_plan_call, index.rows, " indices are past the limit of 2^31; pass them to scatter_add with no plan");
    if (bins < 0 || bins > std::int64_t{1} << 35) fail(scatter_plan_call, bins, " bins were asked for; use 0 to 2^35");
    fixed_ = {index, bins};
    store_.begin(scatter_plan_call, exec, 0);
    runs_on_host<Exec> ? copy_indices(exec) : sort_indices(exec);
    exec.fence("SameSum::ScatterPlan (any instance may use the new tables)");
  }

  void add(const Exec& exec, const Array* index, const Array& values, const Array& target, Op op) {
    const Kokkos::Profiling::ScopedRegion region("SameSum::scatter_add");
    const Indices indices = index != nullptr ? Indices{*index, target.rows} : fixed_;
    if (indices.array.rows != values.rows)
      fail(scatter_call, indices.array.rows, " indices have ", values.rows, " values; give one row of values for each");
    if (indices.bins != target.rows)
      fail(scatter_call, "the plan has ", indices.bins, " bins, but the target has ", target.rows,
           "; build the plan for this target");
    if (values.columns != target.columns)
      fail(scatter_call, "the values have ", values.columns, " components, but the target has ", target.columns,
           "; give both the same");
    if (values.rows == 0) return;
    if (exec_ && *exec_ != exec) exec_->fence("SameSum::scatter_add (another instance last used these buffers)");
    exec_ = exec;

    const std::int64_t blocks = (target.rows + page_points - 1) / page_points;
    store_.begin(scatter_call, exec, blocks * target.columns);
    try {
      store_.add_with_room(exec, (op == ADD_ATOMIC ? 1 : 3) * std::min(blocks, values.rows) * target.columns, [&] {
        launch(exec, {store_.pages(), values, op == ADD_ATOMIC}, indices, index == nullptr);
        store_.read_tally(exec);
      });
      throw_if_faulty(scatter_call, store_.last_tally(), target.rows);
    } catch (...) {
      store_.discard(exec);
      throw;
    }
    const auto round = [&](const auto& kernel) {
      for_each_team<RoundBins<double>::threads, 8>("SameSum::scatter::round", exec, store_.last_tally().accounts_opened,
                                                   kernel);
    };
    target.is_wide ? round(RoundBins<double>{store_.pages(), target}) : round(RoundBins<float>{store_.pages(), target});
  }

  [[nodiscard]] std::size_t bytes() const {
    return store_.bytes() + bins_.bytes() + items_.bytes() + places_.bytes() + copied_.bytes() + sums_.bytes();
  }

 private:
  using Space = typename Exec::memory_space;

  static void throw_if_faulty(const char* call, const Tally& tally, std::int64_t bins) {
    if (tally.fault.kind != 0)
      fail(call, "index ", tally.fault.item, " is ", std::setprecision(17), tally.fault.where[0], ", but there are ",
           bins, " bins; indices count from 0");
  }

  /// The host gains nothing from sorting.
  void copy_indices(const Exec& exec) {
    const std::int64_t items = fixed_.array.rows;
    copied_.reserve(items);
    for_each_index("SameSum::scatter::copy", exec, items, CopyIndices{store_.pages(), fixed_, copied_.data()});
    throw_if_faulty(scatter_plan_call, store_.read_tally(exec), fixed_.bins);
    fixed_.array = {copied_.data(), items, 1, 1, 0, true, true};
  }

  void sort_indices(const Exec& exec) {
    const std::int64_t items = fixed_.array.rows;
    const std::int64_t groups = (fixed_.bins >> group_shift) + 1;
    Buffer<int, Space> counts("SameSum::scatter::counts");
    const KeyCounters counters = zeroed_counters(exec, counts, groups);
    for_each_index("SameSum::scatter::count", exec, items, CountGroups{store_.pages(), fixed_, counters});
    throw_if_faulty(scatter_plan_call, store_.read_tally(exec), fixed_.bins);

    bins_.reserve(PlaceBins::most_bins(groups, items));
    items_.reserve(items);
    places_.reserve(items);
    for_each_index("SameSum::scatter::place", exec, groups, PlaceBins{nullptr, counters, bins_.data()});
    for_each_index("SameSum::scatter::fill", exec, items,
                   FillGroups{store_.pages(), fixed_, counters, items_.data(), places_.data()});
    copy_bytes<Kokkos::HostSpace, Space>(exec, &bin_count_, counters.bins_made(), sizeof bin_count_);
  }

  void launch(const Exec& exec, const Scatter& scatter, const Indices& indices, [[maybe_unused]] bool is_planned) {
    using Windows = ScatterThroughWindows;
    const std::int64_t items = scatter.values.rows;
    if constexpr (runs_on_host<Exec>) {
      if (HostScatter::pays(items, indices.bins)) {
        const HostScatterShares shares(items, indices.bins, exec.concurrency());
        if (sums_.reserve(shares.copies * shares.parts * shares.bins_each))
          zero_bytes(exec, sums_.data(), sums_.bytes());
        return for_each_worker("SameSum::scatter::shares", exec, HostScatter(scatter, indices, shares, sums_.data()));
      }
    } else if (is_planned || indices.bins <= Windows::most_bins) {
      const std::int64_t each =
          std::clamp<std::int64_t>(items / (exec.concurrency() / 512) + 1, 4096, 1 << Windows::headroom);
      const SortedItems sorted{is_planned ? bins_.data() : nullptr, items_.data(), places_.data()};
      return for_each_team<Windows::threads, 4>("SameSum::scatter::windows", exec,
                                                is_planned ? bin_count_ : (items + each - 1) / each,
                                                Windows{scatter, indices, sorted, each});
    }
    for_each_index("SameSum::scatter::direct", exec, items, ScatterDirectly{scatter, indices});
  }

  PageStore<Exec> store_;
  std::optional<Exec> exec_;
  Indices fixed_{};  // on a device, only its sizes are used
  int bin_count_ = 0;
  Buffer<Bin, Space> bins_{"SameSum::scatter::bins"};
  Buffer<int, Space> items_{"SameSum::scatter::items"};
  Buffer<std::uint16_t, Space> places_{"SameSum::scatter::places"};
  Buffer<std::int64_t, Space> copied_{"SameSum::scatter::indices"};
  Buffer<FixedSum, Space> sums_{"SameSum::scatter::sums"};
};

template <class Exec>
ScatterEngine<Exec>::ScatterEngine() : state_(make_shared_until_finalize<State>()) {}

template <class Exec>
typename ScatterEngine<Exec>::State& ScatterEngine<Exec>::state() const {
  if (!state_) fail(scatter_call, "the plan was moved from; assign it a new one");
  return *state_;
}

template <class Exec>
void ScatterEngine<Exec>::fix_indices(const Exec& exec, const Array& index, std::int64_t bins) const {
  state().fix_indices(exec, index, bins);
}

template <class Exec>
void ScatterEngine<Exec>::add(const Exec& exec, const Array* index, const Array& values, const Array& target,
                              Op op) const {
  state().add(exec, index, values, target, op);
}

template <class Exec>
std::size_t ScatterEngine<Exec>::bytes() const {
  return state().bytes();
}

SAMESUM_INSTANTIATE(ScatterEngine)

}  // namespace SameSum::Impl
