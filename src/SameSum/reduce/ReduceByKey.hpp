#pragma once

#include "SameSum/reduce/Scan.hpp"

namespace SameSum {
namespace Impl {

inline constexpr const char* by_key_call = "reduce_by_key";
inline constexpr const char* by_key_label = "SameSum::reduce_by_key";

template <class Keys>
struct RunStarts {
  Keys keys;

  KOKKOS_FORCEINLINE_FUNCTION bool operator()(std::int64_t i) const {
    return (i == 0) | !static_cast<bool>(keys(i - (i > 0 ? 1 : 0)) == keys(i));
  }
  KOKKOS_FUNCTION void operator()(std::int64_t i, std::int64_t& count) const { count += (*this)(i) ? 1 : 0; }
};

/// A scan that forgets all before the start of a run, and counts those starts.
template <class Keys, class Reader, class KeyWriter, class Writer, class Operator>
struct ByKeyTask {
  using Value = ItemOf<Writer>;
  struct Node {
    std::int64_t runs;
    Value value;
  };
  static constexpr bool has_runs = true;
  static constexpr bool is_exclusive = false;
  RunStarts<Keys> starts_run;
  Reader in;
  KeyWriter run_keys;
  Writer out;
  Operator op;
  std::int64_t count;
  std::int64_t* run_count;

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Value value(std::int64_t i) const {
    return sealed(static_cast<Value>(in(i)));
  }
  KOKKOS_FORCEINLINE_FUNCTION void fetch(std::int64_t from, int items, int thread, int threads) const {
    fetch_items(in, from, items, thread, threads);
    fetch_items(starts_run.keys, from, items, thread, threads);
  }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Node join(const Node& a, const Node& b) const {
    return {a.runs + b.runs, b.runs > 0 ? b.value : static_cast<Value>(op(a.value, b.value))};
  }
  static KOKKOS_FORCEINLINE_FUNCTION Prefix<Node> start() { return {}; }
  static KOKKOS_FORCEINLINE_FUNCTION Node leaf(const Value& value, bool starts) { return {starts ? 1 : 0, value}; }
  static KOKKOS_FORCEINLINE_FUNCTION Value result(const Node& node) { return node.value; }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION ItemOf<Keys> key(std::int64_t i) const { return starts_run.keys(i); }
  /// `runs` have started so far.
  KOKKOS_FORCEINLINE_FUNCTION void start_run(std::int64_t runs, const ItemOf<Keys>& first) const {
    run_keys(runs - 1) = first;
  }
  KOKKOS_FORCEINLINE_FUNCTION void end_run(std::int64_t runs, std::int64_t last_item, const Value& total) const {
    out(runs - 1) = total;
    if (last_item + 1 == count) *run_count = runs;
  }
};

/// Checks the arguments, and returns the task with nowhere to put its count.
template <class Exec, class Keys, class In, class OutKeys, class Out, class Operator>
auto by_key_task(const Exec& exec, const Keys& keys, const In& in, const OutKeys& run_keys, const Out& out,
                 const Operator& op) {
  const std::int64_t count = size_of(keys);
  require_scannable(by_key_call, count);
  if (count != size_of(in)) fail(by_key_call, count, " keys have ", size_of(in), " values; give one value for each");
  for (const Extent& written : {Extent::of(run_keys), Extent::of(out)})
    if (written.overlaps(Extent::of(keys)) || written.overlaps(Extent::of(in)) ||
        Extent::of(run_keys).overlaps(Extent::of(out)))
      fail(by_key_call, "an output overlaps another View; give each output its own memory");

  const RunStarts<decltype(items_of<Exec>(keys))> starts{items_of<Exec>(keys)};
  if (const std::int64_t room = std::min(size_of(run_keys), size_of(out)); room < count) {
    std::int64_t runs = 0;
    Kokkos::parallel_reduce(by_key_label, Kokkos::RangePolicy<Exec, Kokkos::IndexType<std::int64_t>>(exec, 0, count),
                            starts, runs);
    if (runs > room)
      fail(by_key_call, "the keys have ", runs, " runs, but an output has room for ", room, "; make it longer");
  }
  return ByKeyTask<decltype(starts.keys), decltype(items_of<Exec>(in)), decltype(items_of<Exec>(run_keys)),
                   decltype(items_of<Exec>(out)), Operator>{
      starts, items_of<Exec>(in), items_of<Exec>(run_keys), items_of<Exec>(out), op, count, nullptr};
}

}  // namespace Impl

/// For each run of equal consecutive keys, writes its first key, and its values joined by `op`. Returns the number of
/// runs, and so waits for `exec`. The operator must be associative, and need not commute. The brackets depend only on
/// where a run starts and ends. Outputs that are shorter than the input cost one more pass, to count the runs first.
template <ExecutionSpace Exec, Sequence Keys, Sequence In, OutputView OutKeys, OutputView Out, class Operator = Plus>
requires(!Kokkos::is_view_v<Operator>) std::int64_t
    reduce_by_key(const Exec& exec, const Keys& keys, const In& values, const OutKeys& run_keys, const Out& run_values,
                  const Operator& op = {}) {
  auto task = Impl::by_key_task(exec, keys, values, run_keys, run_values, op);
  if (task.count == 0) return 0;
  if constexpr (Impl::runs_on_host<Exec>) {
    std::int64_t runs = 0;
    task.run_count = &runs;
    Impl::walk_tree(Impl::by_key_label, exec, task);
    return runs;
  } else {
    Impl::InstanceScratch<Exec> scratch(exec);
    task.run_count = static_cast<std::int64_t*>(scratch.on_host(sizeof(std::int64_t)));
    Impl::TreeKernel<decltype(task)>::launch(Impl::by_key_label, exec, scratch, task);
    exec.fence("SameSum::reduce_by_key (the host reads the count)");
    return *task.run_count;
  }
}

/// The same, with the number of runs left in a View of one std::int64_t, in the order of `exec`.
template <ExecutionSpace Exec, Sequence Keys, Sequence In, OutputView OutKeys, OutputView Out, class... Properties,
          class Operator = Plus>
void reduce_by_key(const Exec& exec, const Keys& keys, const In& values, const OutKeys& run_keys, const Out& run_values,
                   const Kokkos::View<std::int64_t, Properties...>& run_count, const Operator& op = {}) {
  Impl::require_reachable<Exec>(run_count);
  if (run_count.data() == nullptr) Impl::fail(Impl::by_key_call, "the count has no memory; allocate its View first");
  auto task = Impl::by_key_task(exec, keys, values, run_keys, run_values, op);
  task.run_count = run_count.data();
  if (task.count == 0) Kokkos::deep_copy(exec, run_count, 0);
  Impl::walk_tree(Impl::by_key_label, exec, task);
}

}  // namespace SameSum
