#pragma once

#include <Kokkos_Core.hpp>
#include <cfenv>
#include <memory>
#include <type_traits>
#include <utility>

// The library is compiled for each distinct one of: the default space, the default host space, and Serial.
#if defined(KOKKOS_ENABLE_CUDA) || defined(KOKKOS_ENABLE_HIP) || defined(KOKKOS_ENABLE_SYCL)
#define SAMESUM_FOR_DEVICE_SPACE(APPLY) APPLY(Kokkos::DefaultExecutionSpace)
#else
#define SAMESUM_FOR_DEVICE_SPACE(APPLY)
#endif
#if defined(KOKKOS_ENABLE_SERIAL) && \
    (defined(KOKKOS_ENABLE_OPENMP) || defined(KOKKOS_ENABLE_THREADS) || defined(KOKKOS_ENABLE_HPX))
#define SAMESUM_FOR_HOST_SPACES(APPLY) APPLY(Kokkos::DefaultHostExecutionSpace) APPLY(Kokkos::Serial)
#else
#define SAMESUM_FOR_HOST_SPACES(APPLY) APPLY(Kokkos::DefaultHostExecutionSpace)
#endif
#define SAMESUM_FOR_EACH_SPACE(APPLY) SAMESUM_FOR_DEVICE_SPACE(APPLY) SAMESUM_FOR_HOST_SPACES(APPLY)

// A pragma that only the device compiler's pass should see.
#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__) || defined(__SYCL_DEVICE_ONLY__)
#define SAMESUM_UNROLL _Pragma("unroll")
#define SAMESUM_KEEP_LOOP _Pragma("unroll 1")
#else
#define SAMESUM_UNROLL
#define SAMESUM_KEEP_LOOP
#endif

// For a rare path, which would otherwise be copied into every unrolled term.
#define SAMESUM_OUT_OF_LINE KOKKOS_FUNCTION __attribute__((noinline))

namespace SameSum {

template <class Space>
concept ExecutionSpace = Kokkos::is_execution_space_v<Space>;

namespace Impl {

template <class Exec>
inline constexpr bool runs_on_host = Kokkos::SpaceAccessibility<Exec, Kokkos::HostSpace>::accessible;

/// Kokkos aborts if its objects are destroyed after it is finalized, so by then the object is left to the system.
template <class T, class... Arguments>
std::shared_ptr<T> make_shared_until_finalize(Arguments&&... arguments) {
  return std::shared_ptr<T>(new T(std::forward<Arguments>(arguments)...), [](T* object) {
    if (!Kokkos::is_finalized()) delete object;
  });
}

/// Rounds to nearest and keeps subnormals on this host thread, whatever mode the host program runs in.
class DefaultFloatMode {
 public:
  DefaultFloatMode() {
    std::fegetenv(&saved_);
    std::fesetenv(FE_DFL_ENV);
  }
  DefaultFloatMode(const DefaultFloatMode&) = delete;
  DefaultFloatMode& operator=(const DefaultFloatMode&) = delete;
  ~DefaultFloatMode() { std::fesetenv(&saved_); }

 private:
  std::fenv_t saved_{};
};

/// Calls `work(worker, workers)` once on each thread of a host space.
template <class Exec, class Work>
void for_each_worker(const char* label, const Exec& exec, const Work& work) {
  const int workers = exec.concurrency();
  Kokkos::parallel_for(label, Kokkos::RangePolicy<Exec>(exec, 0, workers, Kokkos::ChunkSize(1)), [=](int worker) {
    const DefaultFloatMode mode;
    work(worker, workers);
  });
}

/// Calls `work(i)` for each i below `count`, in the default floating-point mode.
template <class Exec, class Work>
void for_each_index(const char* label, const Exec& exec, std::int64_t count, const Work& work) {
  if (count == 0) return;
  if constexpr (runs_on_host<Exec>) {
    for_each_worker(label, exec, [=](std::int64_t worker, std::int64_t workers) {
      for (auto i = count * worker / workers; i < count * (worker + 1) / workers; ++i) work(i);
    });
  } else {
    using Policy = Kokkos::RangePolicy<Exec, Kokkos::IndexType<std::int64_t>>;
    Kokkos::parallel_for(label, Policy(exec, 0, count), work);
  }
}

template <class Work>
struct TeamWork {
  Work work;

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team) const {
    KOKKOS_IF_ON_HOST((const DefaultFloatMode mode; work(team);))
    KOKKOS_IF_ON_DEVICE((work(team);))
  }
};

/// Calls `work(team)` for `count` teams: of `Threads` threads on a device, and of one on the host.
template <int Threads, int TeamsPerProcessor = 1, class Exec, class Work>
void for_each_team(const char* label, const Exec& exec, std::int64_t count, std::size_t scratch, const Work& work) {
  if (count == 0) return;
  using Sharing = Kokkos::Schedule<std::conditional_t<runs_on_host<Exec>, Kokkos::Dynamic, Kokkos::Static>>;
  using Policy = Kokkos::TeamPolicy<Exec, Sharing, Kokkos::LaunchBounds<Threads, TeamsPerProcessor>>;
  Policy policy(exec, static_cast<int>(count), runs_on_host<Exec> ? 1 : Threads);
  if (scratch > 0) policy.set_scratch_size(0, Kokkos::PerTeam(scratch));
  // Without the hint, a functor of over 512 bytes is copied to constant memory, which waits for earlier kernels.
  const auto direct = Kokkos::Experimental::WorkItemProperty::HintLightWeight;
  Kokkos::parallel_for(label, Kokkos::Experimental::require(policy, direct), TeamWork<Work>{work});
}

}  // namespace Impl
}  // namespace SameSum
