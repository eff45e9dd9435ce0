#pragma once

#include "SameSum/support/Spaces.hpp"

namespace SameSum::Impl {

/// Adds to a word of team scratch and returns its old value. A host team has one thread.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION T scratch_fetch_add(T* word, T value) {
#ifdef __CUDA_ARCH__
  return atomicAdd(static_cast<T*>(__cvta_shared_to_generic(__cvta_generic_to_shared(word))), value);
#else
  KOKKOS_IF_ON_DEVICE((return Kokkos::atomic_fetch_add(word, value);))
  KOKKOS_IF_ON_HOST((const T old = *word; *word += value; return old;))
#endif
}

/// The threads of a team that can act as one: a warp on CUDA, and a single thread elsewhere. All of them must make each
/// of these calls together.
struct Lanes {
#ifdef __CUDA_ARCH__
  static constexpr unsigned all = ~0U;

  static KOKKOS_FORCEINLINE_FUNCTION int count() { return 32; }
  static KOKKOS_FORCEINLINE_FUNCTION int rank() { return static_cast<int>(threadIdx.y % 32); }
  static KOKKOS_FORCEINLINE_FUNCTION bool any(bool value) { return __any_sync(all, value) != 0; }

  static KOKKOS_FORCEINLINE_FUNCTION int max(int value) {
    for (int step = 16; step > 0; step /= 2) value = Kokkos::max(value, __shfl_xor_sync(all, value, step));
    return value;
  }
  template <class Word>
  static KOKKOS_FORCEINLINE_FUNCTION Word sum(Word value) {
    for (int step = 16; step > 0; step /= 2) value += __shfl_xor_sync(all, value, step);
    return value;
  }

  static KOKKOS_FORCEINLINE_FUNCTION void set_bit(std::uint32_t* words, int bit, bool value) {
    words[bit / 32] = __ballot_sync(all, value);
  }
#else
  static KOKKOS_FORCEINLINE_FUNCTION int count() { return 1; }
  static KOKKOS_FORCEINLINE_FUNCTION int rank() { return 0; }
  static KOKKOS_FORCEINLINE_FUNCTION bool any(bool value) { return value; }
  static KOKKOS_FORCEINLINE_FUNCTION int max(int value) { return value; }
  template <class Word>
  static KOKKOS_FORCEINLINE_FUNCTION Word sum(Word value) {
    return value;
  }

  /// In words of team scratch that were zero. Threads take the bits in the order of their ranks.
  static KOKKOS_FORCEINLINE_FUNCTION void set_bit(std::uint32_t* words, int bit, bool value) {
    if (value) Kokkos::atomic_or(words + bit / 32, std::uint32_t{1} << (bit % 32));
  }
#endif
};

}  // namespace SameSum::Impl
