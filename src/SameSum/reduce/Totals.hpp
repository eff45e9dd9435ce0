#pragma once

#include <functional>
#include <span>

#include "SameSum/reduce/HostSum.hpp"
#include "SameSum/reduce/SumKernel.hpp"
#include "SameSum/support/Communicator.hpp"

// From sources to unrounded totals on the host, over all ranks.
namespace SameSum::Impl {

struct SumCall {
  const char* name;
  const char* label;
};
inline constexpr SumCall sum_call_names{"sum", "SameSum::sum"};
inline constexpr SumCall dot_call_names{"dot", "SameSum::dot"};

/// Calls `add_own`, and then adds the totals of all ranks, in one collective. What it throws is thrown on every rank.
/// The last total is spare.
void add_over_ranks(const char* call, MPI_Comm comm, std::span<WideSum> totals, const std::function<void()>& add_own);

/// Sums `source_at(n)`, for each n below `count`, into its own totals, which were zero. Waits for `exec`.
template <class Exec, class SourceAt>
void add_sources(const SumCall& call, const Exec& exec, int count, const SourceAt& source_at, WideSum* totals) {
  using Source = decltype(source_at(0));
  constexpr int parts = Recipe<typename Source::Item>::parts;
  if constexpr (runs_on_host<Exec>) {
    for (int n = 0; n < count; ++n) add_on_host(call.label, exec, source_at(n), totals + n * parts);
  } else {
    InstanceScratch<Exec> scratch(exec);
    auto* written = static_cast<WideSum*>(scratch.on_host(sizeof(WideSum) * parts * count));
    for (int n = 0; n < count; ++n)
      SumKernel<Source>::launch(call.label, exec, scratch, source_at(n), written + n * parts, nullptr);
    exec.fence("SameSum::sum (the host reads the result)");
    std::copy_n(written, parts * count, totals);
  }
}

template <class T>
KOKKOS_FUNCTION T value_of(const WideSum* totals) {
  return composed<T>([&](auto zero, int part) { return totals[part].template rounded<decltype(zero)>(); });
}

}  // namespace SameSum::Impl
