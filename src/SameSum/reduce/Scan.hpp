#pragma once

#include "SameSum/exact/Arithmetic.hpp"
#include "SameSum/reduce/Decomposer.hpp"
#include "SameSum/reduce/HostTree.hpp"
#include "SameSum/reduce/Sources.hpp"
#include "SameSum/reduce/TreeKernel.hpp"
#include "SameSum/support/Error.hpp"

namespace SameSum {

/// A View of rank 1 and any stride, or a Generated. Its functor may be called more than once for an index.
template <class Given>
concept Sequence = (Kokkos::is_view_v<Given> && Given::rank() == 1) || Impl::is_generated<Given>;

template <class View>
concept OutputView = Kokkos::is_view_v<View> &&(View::rank() == 1) && !std::is_const_v<typename View::value_type>;

/// The default operator. No compiler flag regroups its floating-point sums, or fuses them with a product.
struct Plus {
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION T operator()(const T& a, const T& b) const {
    if constexpr (std::is_same_v<T, double>) {
      return static_cast<double>(Impl::Strict(a) + Impl::Strict(b));
    } else if constexpr (std::is_same_v<T, float>) {
      return Impl::sealed(Impl::ieee_add(a, b));
    } else if constexpr (Impl::is_complex<T>) {
      return T((*this)(a.real(), b.real()), (*this)(a.imag(), b.imag()));
    } else {
      return a + b;
    }
  }
};

namespace Impl {

/// The memory of a View of rank 1. A Generated has none.
struct Extent {
  const char* first = nullptr;
  std::int64_t count = 0;
  std::int64_t step = 0;
  std::int64_t item_bytes = 0;

  template <class Given>
  static Extent of(const Given& given) {
    if constexpr (is_generated<Given>) {
      return {};
    } else {
      constexpr std::int64_t bytes = sizeof(typename Given::value_type);
      return {reinterpret_cast<const char*>(given.data()), size_of(given),
              static_cast<std::int64_t>(given.stride(0)) * bytes, bytes};
    }
  }

  [[nodiscard]] bool overlaps(const Extent& other) const;
  bool operator==(const Extent&) const = default;
};

void require_scannable(const char* call, std::int64_t count);

template <class Exec, class Task>
void walk_tree(const char* label, const Exec& exec, const Task& task) {
  if (task.count == 0) return;
  if constexpr (runs_on_host<Exec>) {
    HostTree<Task>(task).run(label, exec);
  } else {
    InstanceScratch<Exec> scratch(exec);
    TreeKernel<Task>::launch(label, exec, scratch, task);
  }
}

template <class Reader, class Writer, class Operator, bool IsExclusive>
struct ScanTask {
  using Value = ItemOf<Writer>;
  using Node = Value;
  static constexpr bool has_runs = false;
  static constexpr bool is_exclusive = IsExclusive;
  Reader in;
  Writer out;
  Operator op;
  Value initial;
  std::int64_t count;

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Value value(std::int64_t i) const {
    return sealed(static_cast<Value>(in(i)));
  }
  KOKKOS_FORCEINLINE_FUNCTION void fetch(std::int64_t from, int items, int thread, int threads) const {
    fetch_items(in, from, items, thread, threads);
  }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Node join(const Node& a, const Node& b) const { return op(a, b); }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Prefix<Node> start() const { return {initial, IsExclusive}; }
  static KOKKOS_FORCEINLINE_FUNCTION Node leaf(const Value& value, bool /*starts_run*/) { return value; }
  static KOKKOS_FORCEINLINE_FUNCTION Value result(const Node& node) { return node; }
};

template <bool IsExclusive, class Exec, class In, class Out, class Operator>
void scan(const Exec& exec, const In& in, const Out& out, const typename Out::value_type& initial, const Operator& op) {
  const char* call = IsExclusive ? "exclusive_scan" : "inclusive_scan";
  require_scannable(call, size_of(in));
  if (size_of(in) != size_of(out))
    fail(call, "the input has ", size_of(in), " items, but the output has ", size_of(out), "; give both one length");
  if (Extent::of(in) != Extent::of(out) && Extent::of(in).overlaps(Extent::of(out)))
    fail(call, "the input and the output overlap; pass one View as both, or keep them apart");
  using Task = ScanTask<decltype(items_of<Exec>(in)), decltype(items_of<Exec>(out)), Operator, IsExclusive>;
  walk_tree(IsExclusive ? "SameSum::exclusive_scan" : "SameSum::inclusive_scan", exec,
            Task{items_of<Exec>(in), items_of<Exec>(out), op, initial, size_of(in)});
}

}  // namespace Impl

/// `out(i)` becomes `in(0) op ... op in(i)`, in the type of `out`, which may be `in` itself. The operator must be
/// associative, and need not commute. The brackets depend on i alone, so the bits agree on every run, thread count and
/// backend wherever the operator's own do. The output is written in the order of `exec`.
template <ExecutionSpace Exec, Sequence In, OutputView Out, class Operator = Plus>
void inclusive_scan(const Exec& exec, const In& in, const Out& out, const Operator& op = {}) {
  Impl::scan<false>(exec, in, out, {}, op);
}

/// The same, for `initial op in(0) op ... op in(i - 1)`.
template <ExecutionSpace Exec, Sequence In, OutputView Out, class Operator = Plus>
void exclusive_scan(const Exec& exec, const In& in, const Out& out, const typename Out::value_type& initial = {},
                    const Operator& op = {}) {
  Impl::scan<true>(exec, in, out, initial, op);
}

}  // namespace SameSum
