#pragma once

#include "SameSum/reduce/ScatterEngine.hpp"
#include "SameSum/support/Spaces.hpp"

namespace SameSum {

template <class View>
concept IndexView = Kokkos::is_view_v<View> &&(View::rank() == 1) && std::is_integral_v<typename View::value_type> &&
                    (sizeof(typename View::value_type) == 4 || sizeof(typename View::value_type) == 8);

/// Floats or doubles: (row) or (row, component).
template <class View>
concept RealView = Kokkos::is_view_v<View> &&(View::rank() == 1 || View::rank() == 2) &&
                   (std::is_same_v<typename View::non_const_value_type, float> ||
                    std::is_same_v<typename View::non_const_value_type, double>);

template <class View>
concept TargetView = RealView<View> && !std::is_const_v<typename View::value_type>;

namespace Impl {

template <class Exec, class View>
Array array_of(const View& view) {
  static_assert(Kokkos::SpaceAccessibility<Exec, typename View::memory_space>::accessible,
                "SameSum::scatter_add: the execution space cannot reach a View's memory space");
  using T = typename View::non_const_value_type;
  constexpr std::size_t last = View::rank() - 1;
  const auto wide = [](auto size) { return static_cast<std::int64_t>(size); };
  return {const_cast<T*>(view.data()), wide(view.extent(0)),    last > 0 ? wide(view.extent(last)) : 1,
          wide(view.stride(0)),        wide(view.stride(last)), sizeof(T) == 8,
          std::is_signed_v<T>};
}

}  // namespace Impl

/// The buffers of scatter_add, kept between calls whose indices change.
template <ExecutionSpace Exec = Kokkos::DefaultExecutionSpace>
class ScatterWorkspace {
 public:
  ScatterWorkspace() = default;
  ScatterWorkspace(ScatterWorkspace&&) noexcept = default;
  ScatterWorkspace& operator=(ScatterWorkspace&&) noexcept = default;

  [[nodiscard]] std::size_t bytes() const { return engine_.bytes(); }
  [[nodiscard]] const Impl::ScatterEngine<Exec>& impl() const { return engine_; }

 private:
  Impl::ScatterEngine<Exec> engine_;
};

/// For indices that do not change: it keeps them, sorted on a GPU, and does not read `index` again.
template <ExecutionSpace Exec = Kokkos::DefaultExecutionSpace>
class ScatterPlan : private ScatterWorkspace<Exec> {
 public:
  template <IndexView Index>
  ScatterPlan(const Exec& exec, const Index& index, std::int64_t bins) {
    impl().fix_indices(exec, Impl::array_of<Exec>(index), bins);
  }

  using ScatterWorkspace<Exec>::bytes;
  using ScatterWorkspace<Exec>::impl;
};

/// Adds `values(n)` to `target(index(n))` for every n, on this rank alone. Under ADD_DETERMINISTIC a bin becomes the
/// exact sum of its old value and its terms, rounded once. The target is written in the order of `exec`.
template <ExecutionSpace Exec, IndexView Index, RealView Values, TargetView Target>
void scatter_add(const Exec& exec, ScatterWorkspace<Exec>& workspace, const Index& index, const Values& values,
                 const Target& target, Op op = ADD_DETERMINISTIC) {
  const Impl::Array indices = Impl::array_of<Exec>(index);
  workspace.impl().add(exec, &indices, Impl::array_of<Exec>(values), Impl::array_of<Exec>(target), op);
}

/// The same, with buffers that last for this call.
template <ExecutionSpace Exec, IndexView Index, RealView Values, TargetView Target>
void scatter_add(const Exec& exec, const Index& index, const Values& values, const Target& target,
                 Op op = ADD_DETERMINISTIC) {
  ScatterWorkspace<Exec> workspace;
  scatter_add(exec, workspace, index, values, target, op);
  exec.fence("SameSum::scatter_add (its buffers are about to be freed)");
}

/// The same, with the plan's indices.
template <ExecutionSpace Exec, RealView Values, TargetView Target>
void scatter_add(const Exec& exec, ScatterPlan<Exec>& plan, const Values& values, const Target& target,
                 Op op = ADD_DETERMINISTIC) {
  plan.impl().add(exec, nullptr, Impl::array_of<Exec>(values), Impl::array_of<Exec>(target), op);
}

}  // namespace SameSum
