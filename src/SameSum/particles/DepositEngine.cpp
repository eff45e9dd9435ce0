#include "SameSum/particles/DepositEngine.hpp"

#include <Kokkos_Profiling_ScopedRegion.hpp>
#include <optional>

#include "SameSum/particles/Coloring.hpp"
#include "SameSum/particles/HandDown.hpp"
#include "SameSum/particles/HostSplineSource.hpp"
#include "SameSum/particles/Settlement.hpp"
#include "SameSum/particles/Strategies.hpp"
#include "SameSum/support/Digest.hpp"
#include "SameSum/support/PlanState.hpp"

namespace SameSum::Impl {

template <class Exec>
class DepositEngine<Exec>::State {
 public:
  State(const Exec& exec, const DepositLevel& level)
      : layout_(level.layout),
        settings_(level.settings),
        ratio_(level.ratio),
        quantity_(level.quantity),
        comm_(layout_->comm.get(), deposit_plan_call) {
    const Kokkos::Profiling::ScopedRegion region("SameSum::DepositPlan");
    comm_.require_same(deposit_plan_call, "the geometry, the shape or the options",
                       Digest().add(settings_.digest(), quantity_, level.guests.size()).value());
    comm_.collectively(deposit_plan_call, [&] {
      settings_.check(*layout_);
      blocks_.emplace(*layout_, settings_.options.drift, settings_.distance(), level.guests);
    });
    blocks_->meet_peers(deposit_plan_call, comm_);
    comm_.collectively(deposit_plan_call, [&] { load(exec); });
  }

  void start(const Exec& exec, const FieldPart& field, Op op) {
    if (is_open_) fail(deposit_call, "the plan's last deposit has not finished; finish it first, or use another plan");
    if (exec_ && *exec_ != exec) exec_->fence("SameSum::deposit (another instance last used these buffers)");
    exec_ = exec;
    field_ = field;
    is_open_ = true;
    has_sink_ = has_begun_ = false;
    fault_.clear();
    target_.is_plain = op == ADD_ATOMIC;
    attempt([&] {
      layout_->require_same(deposit_call, *usable_field(deposit_call, field).layout);
      settings_.list_rules(field, rules_on_host_);
      rules_.assign(exec, rules_on_host_);
      target_.rules = rules_.data();
      target_.components = field.count;
      store_.begin(deposit_call, exec, accounts());
      has_begun_ = true;
    });
  }

  void add(const GivenLists& given, const Launcher<Exec>& launcher, bool is_spline, const HostPath::Share& share) {
    const Kokkos::Profiling::ScopedRegion region("SameSum::deposit");
    attempt([&] {
      check_sink();
      const Strategy strategy = target_.is_plain ? Strategy::Auto : settings_.options.strategy;
      const Lists on_host = list_particles(given, strategy);
      const std::int64_t particles = headers_on_host_.back().first_particle;
      if (particles == 0) return;
      Job job{target_, on_host, settings_.halo_for(rules_on_host_, layout_->dimensions, is_spline)};
      if constexpr (!runs_on_host<Exec>) {
        headers_.assign(*exec_, headers_on_host_);
        objects_.assign(*exec_, {on_host.objects, (given.count - 1) * given.stride + given.object_bytes});
        job.lists.headers = headers_.data();
        job.lists.objects = objects_.data();
      }
      const std::int64_t pages_per_account = target_.is_plain ? 1 : 3;
      const std::int64_t expected = pages_per_account * std::min(accounts(), 4 * particles * target_.components);
      store_.add_with_room(*exec_, expected, [&] {
        job.target.pages = store_.pages();
        run({*exec_, launcher, job, on_host, store_}, strategy, share);
      });
      throw_if_faulty(on_host);
    });
  }

  SinkParts open_sink() {
    attempt([&] {
      if (has_sink_) return;
      constexpr std::int64_t least_pages = 1 << 14;
      const auto words =
          static_cast<std::int64_t>(std::min<std::size_t>(settings_.options.sink_bytes_per_point / 8, sink_limbs));
      store_.reserve(*exec_, std::max(least_pages, store_.last_tally().pages_wanted + accounts() * words));
      target_.pages = store_.pages();
      if constexpr (runs_on_host<Exec>) start_sinks();
      has_sink_ = true;
    });
    if (!fault_.empty()) {
      target_.components = 0;
      host_path_.discard();
      if constexpr (runs_on_host<Exec>) start_sinks();
    }
    return {*exec_, target_, host_path_.windows()};
  }

  /// Takes the sums that a finer level holds outside its boxes.
  void take_from(State& finer) {
    finer.attempt([&] { finer.check_sink(); });
    attempt([&] {
      check_sink();
      if (!finer.fault_.empty()) return;
      require_same_components(deposit_call, field_, finer.field_);
      if (field_.data == finer.field_.data) fail(deposit_call, "two levels have one field; give each its own");
      const std::uint32_t opened = finer.store_.last_tally().accounts_opened;
      if (opened == 0 || !finer.blocks_->has_holes) return;
      HandDown kernel{finer.target_, target_, {}, quantity_ == Quantity::Density};
      kernel.fine.pages = finer.store_.pages();
      for (int d = 0; d < 3; ++d) kernel.ratio_shift[d] = static_cast<int>((*finer.ratio_)[d] / 2);
      store_.add_with_room(*exec_, 0, [&] {
        kernel.coarse.pages = store_.pages();
        for_each_team<HandDown::threads>("SameSum::deposit::hand_down", *exec_, opened, kernel);
        store_.read_tally(*exec_);
      });
      throw_if_faulty({});
    });
  }

  /// Collective. Throws on every rank if any has met a fault.
  void agree() {
    attempt([&] {
      check_sink();
      target_.pages = store_.pages();
      settlement_->pack(*exec_, target_);
    });
    Digest call;
    for (const ComponentRule& rule : rules_on_host_) call.add(rule.nodal);
    const auto digest = static_cast<std::int64_t>(call.add(target_.is_plain).value());
    const std::string late_fault = fault_of(deposit_call, [&] { settlement_->announce(deposit_call); });
    std::array<std::int64_t, 5> most{fault_.empty() ? 0 : 1, late_fault.empty() ? 0 : 1,
                                     store_.last_tally().dropped_any, digest, ~digest};
    comm_.reduce(most, MPI_MAX);
    if (most[0] != 0) comm_.throw_any(fault_);
    if (most[1] != 0) comm_.throw_any(late_fault);
    if (most[3] != ~most[4])
      fail(deposit_call, "the ranks disagree about the op or the components; give every rank the same");
    any_rank_dropped_ = most[2] != 0;
  }

  /// Collective.
  DepositReport settle() {
    DepositReport report{any_rank_dropped_ ? settlement_->total_dropped(*exec_, target_)
                                           : std::vector<double>(field_.count)};
    settlement_->settle(deposit_call, *exec_, target_, store_.last_tally().accounts_opened, field_);
    is_open_ = has_begun_ = false;
    field_ = {};
    return report;
  }

  void attempt(const std::function<void()>& work) {
    if (fault_.empty()) fault_ = fault_of(deposit_call, work);
  }

  void abandon() {
    is_open_ = false;
    field_ = {};
    host_path_.discard();
    if (has_begun_) store_.discard(*exec_);
  }

  [[nodiscard]] std::size_t bytes() const {
    return store_.bytes() + strategies_.bytes() + settlement_->bytes() + host_path_.bytes() + table_.bytes() +
           corners_.bytes() + marks_of_.bytes() + marks_.bytes();
  }

 private:
  static constexpr int sink_limbs = plain_limb + 1;

  [[nodiscard]] std::int64_t accounts() const { return std::int64_t{target_.blocks.slots + 1} * target_.components; }

  void start_sinks() requires runs_on_host<Exec> {
    host_path_.start(target_, blocks_->reached, ThreadNumbers<Exec>(*exec_).size());
  }

  void load(const Exec& exec) {
    table_.assign(exec, blocks_->table);
    corners_.assign(exec, blocks_->corners);
    marks_of_.assign(exec, blocks_->marks_of);
    marks_.assign(exec, blocks_->marks);
    target_.blocks = blocks_->on_host();
    target_.blocks.table = table_.data();
    target_.blocks.corners = corners_.data();
    target_.blocks.marks_of = marks_of_.data();
    target_.blocks.marks = marks_.data();
    target_.frame = settings_.frame_for(*layout_);
    target_.has_holes = blocks_->has_holes && !ratio_;
    target_.drops_in_holes = settings_.options.drop_in_holes;
    settlement_.emplace(exec, comm_, *blocks_, needs_staging(settings_.options.transport, runs_on_host<Exec>));
    if (settings_.options.strategy == Strategy::Coloring)
      strategies_.set_colors(exec, color_classes(blocks_->conflicts(*layout_, settings_.distance())));
    exec.fence("SameSum::DepositPlan (any instance may use the new tables)");
  }

  [[nodiscard]] int box_of(const GivenLists& given, std::size_t list, int named) const {
    if (given.grouping == GivenLists::OneForTheRank) return -1;
    if (given.grouping == GivenLists::OnePerBox) return layout_->local_boxes[list];
    if (named < 0 || named >= static_cast<int>(layout_->boxes.size()) || layout_->local_index[named] < 0)
      fail(deposit_call, "list ", list, " names box ", named,
           ", which this rank does not own; give it to the box's owner");
    return named;
  }

  /// Long runs split fewer tiles, but a device needs several rounds of teams to even out their pace.
  [[nodiscard]] int run_length_for(std::int64_t particles, Strategy strategy) const {
    if (strategy == Strategy::GatherSort) return list_threads;
    const std::int64_t few_blocks = 4 * particles / std::max(1, target_.blocks.slots);
    // Registers allow half of a device's threads, and each list may end in a short run.
    const std::int64_t teams = exec_->concurrency() / (2 * tile_threads);
    const std::int64_t to_fill =
        particles / std::max({teams - std::ssize(headers_on_host_), teams / 2, std::int64_t{1}});
    return static_cast<int>(std::clamp<std::int64_t>(std::min(few_blocks, to_fill), 1024, max_run_length));
  }

  Lists list_particles(const GivenLists& given, Strategy strategy) {
    if (given.grouping == GivenLists::OnePerBox && given.count != layout_->local_boxes.size())
      fail(deposit_call, "this rank owns ", layout_->local_boxes.size(), " boxes, but ", given.count,
           " lists of particles were given; follow the layout's local_boxes(), or use InBox");
    headers_on_host_.assign(given.count + 1, {});
    for (std::size_t list = 0; list < given.count; ++list) {
      const GivenLists::Facts facts = given.inspect(given.container, list, target_.components);
      ListHeader& header = headers_on_host_[list];
      header.box = box_of(given, list, facts.box);
      const Region cells =
          (header.box < 0 ? layout_->domain : layout_->boxes[header.box]).relative_to(layout_->domain.lo);
      for (int d = 0; d < 3; ++d) {
        header.cells.lo[d] = static_cast<int>(cells.lo[d]) - settings_.options.drift;
        header.cells.extent[d] = static_cast<int>(cells.extent(d)) + 2 * settings_.options.drift;
      }
      headers_on_host_[list + 1].first_particle = header.first_particle + facts.size;
    }
    const int length = run_length_for(headers_on_host_.back().first_particle, strategy);
    for (std::size_t list = 0; list < given.count; ++list) {
      ListHeader* header = &headers_on_host_[list];
      header[1].first_run =
          header->first_run + (header[1].first_particle - header->first_particle + length - 1) / length;
    }
    return {headers_on_host_.data(),
            static_cast<const char*>(given.first),
            static_cast<std::int64_t>(given.stride),
            static_cast<int>(given.count),
            length,
            given.grouping == GivenLists::OneForTheRank && blocks_->has_foreign_cells,
            target_.has_holes && !target_.drops_in_holes};
  }

  void run(const typename DepositStrategies<Exec>::Call& call, Strategy strategy,
           [[maybe_unused]] const HostPath::Share& share) {
    if (strategy == Strategy::Coloring) return strategies_.by_color(call);
    if (strategy == Strategy::GatherSort) return strategies_.by_sorting(call, settings_.options.gather_bytes);
    if constexpr (runs_on_host<Exec>) {
      host_path_.start(call.job.target, blocks_->reached, call.exec.concurrency());
      for_each_worker("SameSum::deposit::shares", call.exec,
                      [&](int worker, int workers) { host_path_.work(call.job, share, worker, workers); });
      store_.read_tally(call.exec);
    } else {
      strategies_.in_given_order(call);
    }
  }

  void throw_if_faulty(const Lists& lists) const {
    const Fault& fault = store_.last_tally().fault;
    if (fault.kind != 0) fail(deposit_call, describe(fault, *layout_, settings_, lists, target_.components));
  }

  /// A sink's kernels cannot run again, so running out of pages is an error.
  void check_sink() {
    if (!std::exchange(has_sink_, false)) return;
    if constexpr (runs_on_host<Exec>) {
      exec_->fence("SameSum::deposit (the host empties the sink's windows)");
      for_each_index("SameSum::deposit::flush", *exec_, host_path_.worker_count(),
                     [&](auto worker) { host_path_.flush(static_cast<int>(worker)); });
    }
    const Tally& tally = store_.read_tally(*exec_);
    throw_if_faulty({});
    if (store_.ran_out())
      fail(deposit_call,
           "the sink's terms span too wide a range for its room; raise the option sink_bytes_per_point from ",
           settings_.options.sink_bytes_per_point, " to ", 8 * (tally.pages_wanted / accounts() + 2), " (",
           8 * sink_limbs, " holds any data)");
  }

  std::shared_ptr<const LayoutData> layout_;
  DepositSettings settings_;
  std::optional<Index3> ratio_;
  Quantity quantity_;
  Communicator comm_;
  std::optional<BlockPlan> blocks_;
  Table<BlockMap::Entry, Exec> table_;
  Table<Point, Exec> corners_;
  Table<int, Exec> marks_of_;
  Table<BlockMarks, Exec> marks_;
  PageStore<Exec> store_;
  DepositStrategies<Exec> strategies_;
  HostPath host_path_;
  std::optional<Settlement<Exec>> settlement_;

  // The deposit in progress.
  bool is_open_ = false;
  bool has_begun_ = false;
  bool has_sink_ = false;
  bool any_rank_dropped_ = false;
  std::optional<Exec> exec_;
  FieldPart field_;
  Target target_{};
  std::string fault_;
  std::vector<ComponentRule> rules_on_host_;
  Table<ComponentRule, Exec> rules_;
  std::vector<ListHeader> headers_on_host_;
  Table<ListHeader, Exec> headers_;
  Table<char, Exec> objects_;
};

template <class Exec>
DepositEngine<Exec>::DepositEngine(const Exec& exec, const DepositLevel& level)
    : state_(make_shared_until_finalize<State>(exec, level)) {}

template <class Exec>
typename DepositEngine<Exec>::State& DepositEngine<Exec>::state() const {
  return usable_plan(deposit_call, state_.get());
}

template <class Exec>
void DepositEngine<Exec>::start(const Exec& exec, const FieldPart& field, Op op) const {
  state().start(exec, field, op);
}

template <class Exec>
void DepositEngine<Exec>::add(const GivenLists& lists, const Launcher<Exec>& launcher, bool is_spline,
                              const HostPath::Share& on_host) const {
  state().add(lists, launcher, is_spline, on_host);
}

template <class Exec>
void DepositEngine<Exec>::add([[maybe_unused]] const GivenLists& lists,
                              [[maybe_unused]] const HostReader& reader) const {
  if constexpr (runs_on_host<Exec>)
    add(lists, LauncherFor<Exec, HostSplineSource>({reader}), true,
        [&](HostPath::Worker& worker, const Job& job, std::int64_t first, std::int64_t last) {
          worker.sorter.deposit(job, reader, worker.writer, first, last);
        });
}

template <class Exec>
void DepositEngine<Exec>::attempt(const std::function<void()>& check) const {
  state().attempt(check);
}

template <class Exec>
typename DepositEngine<Exec>::SinkParts DepositEngine<Exec>::open_sink() const {
  return state().open_sink();
}

template <class Exec>
std::vector<DepositReport> DepositEngine<Exec>::finish(std::span<const DepositEngine> levels,
                                                       const std::function<void()>& when_sound) {
  const Kokkos::Profiling::ScopedRegion region("SameSum::deposit");
  try {
    for (auto n = levels.size(); n > 1; --n) levels[n - 2].state().take_from(levels[n - 1].state());
    for (const DepositEngine& level : levels) level.state().agree();
    if (when_sound) when_sound();
    std::vector<DepositReport> reports;
    reports.reserve(levels.size());
    for (const DepositEngine& level : levels) reports.push_back(level.state().settle());
    return reports;
  } catch (...) {
    for (const DepositEngine& level : levels) level.abandon();
    throw;
  }
}

template <class Exec>
void DepositEngine<Exec>::abandon() const noexcept {
  if (!Kokkos::is_finalized()) fault_of(deposit_call, [&] { state_->abandon(); });
}

template <class Exec>
std::size_t DepositEngine<Exec>::bytes() const {
  return state().bytes();
}

SAMESUM_INSTANTIATE(DepositEngine)

}  // namespace SameSum::Impl
