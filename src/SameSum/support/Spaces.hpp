#pragma once

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <atomic>
#include <cfenv>
#include <exception>
#include <memory>
#include <type_traits>
#include <utility>

// The library is compiled for each distinct one of: the default space, the default host space, and Serial.
#if defined(KOKKOS_ENABLE_CUDA) || defined(KOKKOS_ENABLE_HIP) || defined(KOKKOS_ENABLE_SYCL)
#define SAMESUM_FOR_DEVICE_SPACE(Class) template class Class<Kokkos::DefaultExecutionSpace>;
#else
#define SAMESUM_FOR_DEVICE_SPACE(Class)
#endif
#if defined(KOKKOS_ENABLE_SERIAL) && \
    (defined(KOKKOS_ENABLE_OPENMP) || defined(KOKKOS_ENABLE_THREADS) || defined(KOKKOS_ENABLE_HPX))
#define SAMESUM_FOR_HOST_SPACES(Class)                     \
  template class Class<Kokkos::DefaultHostExecutionSpace>; \
  template class Class<Kokkos::Serial>;
#else
#define SAMESUM_FOR_HOST_SPACES(Class) template class Class<Kokkos::DefaultHostExecutionSpace>;
#endif
#define SAMESUM_INSTANTIATE(Class) SAMESUM_FOR_DEVICE_SPACE(Class) SAMESUM_FOR_HOST_SPACES(Class)

// For short loops over arrays that must stay in registers, and for loops that must stay small.
#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__) || defined(__SYCL_DEVICE_ONLY__)
#define SAMESUM_UNROLL _Pragma("unroll")
#define SAMESUM_UNROLL_ON_DEVICE SAMESUM_UNROLL
#define SAMESUM_KEEP_LOOP _Pragma("unroll 1")
#elif defined(__GNUC__) && !defined(__CUDACC__)
#define SAMESUM_UNROLL _Pragma("GCC unroll 16")
#define SAMESUM_UNROLL_ON_DEVICE
#define SAMESUM_KEEP_LOOP
#else
#define SAMESUM_UNROLL
#define SAMESUM_UNROLL_ON_DEVICE
#define SAMESUM_KEEP_LOOP
#endif

// For a rare path, which would otherwise be copied into every unrolled term.
#define SAMESUM_OUT_OF_LINE KOKKOS_FUNCTION __attribute__((noinline))

namespace SameSum {

template <class Space>
concept ExecutionSpace = Kokkos::is_execution_space_v<Space>;

namespace Impl {

template <class T, class... Choices>
inline constexpr bool is_one_of = (std::is_same_v<T, Choices> || ...);

/// Room for a T that runs none of its constructors, which a device may lack.
template <class T>
union RoomFor {
  KOKKOS_FORCEINLINE_FUNCTION RoomFor() : bytes{} {}
  char bytes[sizeof(T)];
  T value;
};

template <class Exec>
inline constexpr bool runs_on_host = Kokkos::SpaceAccessibility<Exec, Kokkos::HostSpace>::accessible;

/// True for a type that names no memory space.
template <class Exec, class Holder>
constexpr bool can_reach() {
  if constexpr (requires { typename Holder::memory_space; }) {
    return Kokkos::SpaceAccessibility<Exec, typename Holder::memory_space>::accessible;
  } else {
    return true;
  }
}

/// Tells a host thread its number, in the user's own kernels.
template <class Exec>
using ThreadNumbers = Kokkos::Experimental::UniqueToken<Exec, Kokkos::Experimental::UniqueTokenScope::Global>;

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

/// Calls `work(worker, workers)` once on each thread of a host space, and returns when all are done. Throws what
/// one of them threw.
template <class Exec, class Work>
void for_each_worker(const char* label, const Exec& exec, const Work& work) {
  const int workers = exec.concurrency();
  std::atomic_flag has_failed;
  std::exception_ptr failure;
  Kokkos::parallel_for(label, Kokkos::RangePolicy<Exec>(exec, 0, workers, Kokkos::ChunkSize(1)), [&](int worker) {
    const DefaultFloatMode mode;
    try {
      work(worker, workers);
    } catch (...) {
      if (!has_failed.test_and_set()) failure = std::current_exception();
    }
  });
#ifdef KOKKOS_ENABLE_HPX
  exec.fence("SameSum (HPX is the one host backend that returns early)");
#endif
  if (failure) std::rethrow_exception(failure);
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

/// Reads a value that will not be needed again, so that it does not push the sums out of a device's cache.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION T read_once(const T* value) {
#ifdef __CUDA_ARCH__
  if constexpr (std::is_arithmetic_v<T> && sizeof(T) >= 4) {
    return __ldcs(value);
  } else
#endif
    return *value;
}

/// This will be read soon.
KOKKOS_FORCEINLINE_FUNCTION void fetch_ahead([[maybe_unused]] const void* address) {
#ifdef __CUDA_ARCH__
  asm volatile("prefetch.L2 [%0];" : : "l"(address));
#else
  // The asm keeps GCC from deleting a loop that does nothing else.
  KOKKOS_IF_ON_HOST((__builtin_prefetch(address, 0, 2); asm volatile("");))
#endif
}

/// On the host a team is one thread.
struct SoloTeam {
  int number;

  [[nodiscard]] KOKKOS_FUNCTION int league_rank() const { return number; }
  static KOKKOS_FUNCTION constexpr int team_rank() { return 0; }
  static KOKKOS_FUNCTION constexpr int team_size() { return 1; }
  static KOKKOS_FUNCTION void team_barrier() {}
};

/// The size of a team of for_each_team<Threads>, as a constant.
template <int Threads, class Team>
KOKKOS_FORCEINLINE_FUNCTION constexpr int threads_in(const Team& /*unused*/) {
  return std::is_same_v<Team, SoloTeam> ? 1 : Threads;
}

#ifdef __CUDA_ARCH__
/// FIXME_NVCC: Kokkos calls a team's functor in a loop, out of which nvcc hoists all that follows from a thread's rank,
/// and then spills it. A rank that it cannot see through stays in the loop.
struct CudaTeam {
  __device__ CudaTeam(int number, int count) : number_(number), count_(count) {
    asm volatile("mov.u32 %0, %%tid.y;" : "=r"(rank_));
    __builtin_assume(rank_ >= 0 && rank_ < 1024);
  }

  [[nodiscard]] __device__ int league_rank() const { return number_; }
  [[nodiscard]] __device__ int league_size() const { return count_; }
  [[nodiscard]] __device__ int team_rank() const { return rank_; }
  static __device__ int team_size() { return static_cast<int>(blockDim.y); }
  static __device__ void team_barrier() { __syncthreads(); }

 private:
  int number_;
  int count_;
  int rank_;
};
#endif

template <class Work>
concept UsesScratch = requires {
  typename Work::Scratch;
};

template <class Work>
struct WithScratch {
  Work work;

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team) const {
    using Scratch = typename Work::Scratch;
    auto* scratch = static_cast<Scratch*>(team.team_shmem().get_shmem(sizeof(Scratch)));
#ifdef __CUDA_ARCH__
    // FIXME_NVCC: the round trip tells it that this is shared memory. __builtin_assume(__isShared) miscompiles.
    scratch = static_cast<Scratch*>(__cvta_shared_to_generic(__cvta_generic_to_shared(scratch)));
    work(CudaTeam(team.league_rank(), team.league_size()), *scratch);
#else
    work(team, *scratch);
#endif
  }
};

/// Calls `work(team)` for `count` teams, of `Threads` threads on a device. If `Work` names a type Scratch, the call is
/// `work(team, scratch)`, with one uninitialized object for the team.
template <int Threads, int TeamsPerProcessor = 1, class Exec, class Work>
void for_each_team(const char* label, const Exec& exec, std::int64_t count, const Work& work) {
  if (count == 0) return;
  if constexpr (runs_on_host<Exec>) {
    std::atomic<std::int64_t> taken = 0;
    for_each_worker(label, exec, [&](int /*worker*/, int workers) {
      const std::int64_t step = 1 + count / (std::int64_t{64} * workers);
      for (auto first = taken.fetch_add(step); first < count; first = taken.fetch_add(step)) {
        for (SoloTeam team{static_cast<int>(first)}; team.number < std::min(count, first + step); ++team.number) {
          if constexpr (UsesScratch<Work>) {
            typename Work::Scratch scratch;
            work(team, scratch);
          } else {
            work(team);
          }
        }
      }
    });
  } else {
    Kokkos::TeamPolicy<Exec, Kokkos::LaunchBounds<Threads, TeamsPerProcessor>> policy(exec, static_cast<int>(count),
                                                                                      Threads);
    // Without the hint, a functor of over 512 bytes is copied to constant memory, which waits for earlier kernels.
    const auto direct = Kokkos::Experimental::WorkItemProperty::HintLightWeight;
    if constexpr (UsesScratch<Work>) {
      policy.set_scratch_size(0, Kokkos::PerTeam(sizeof(typename Work::Scratch)));
      Kokkos::parallel_for(label, Kokkos::Experimental::require(policy, direct), WithScratch<Work>{work});
    } else {
      Kokkos::parallel_for(label, Kokkos::Experimental::require(policy, direct), work);
    }
  }
}

}  // namespace Impl
}  // namespace SameSum
