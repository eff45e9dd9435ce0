#pragma once

#include <Kokkos_Core.hpp>

// Single IEEE operations that no compiler flag can fuse, reorder or flush to zero.
namespace SameSum::Impl {

/// Hides a value from the optimizer, so that the operation that made it is not merged with the next.
KOKKOS_FORCEINLINE_FUNCTION double sealed(double value) {
#if defined(__CUDA_ARCH__)
  // The _rn intrinsics are never fused there.
#elif defined(__HIP_DEVICE_COMPILE__)
  asm("" : "+v"(value));
#elif defined(__x86_64__) && !defined(__SYCL_DEVICE_ONLY__)
  asm("" : "+x"(value));
#elif defined(__aarch64__) && !defined(__SYCL_DEVICE_ONLY__)
  asm("" : "+w"(value));
#else
  const volatile double stored = value;
  value = stored;
#endif
  return value;
}

/// A double for formulas in headers, which are compiled under the user's flags.
class Strict {
 public:
  Strict() = default;
  KOKKOS_FORCEINLINE_FUNCTION Strict(double value) : value_(value) {}
  KOKKOS_FORCEINLINE_FUNCTION explicit operator double() const { return value_; }

  friend KOKKOS_FORCEINLINE_FUNCTION Strict operator*(Strict a, Strict b) {
#ifdef __CUDA_ARCH__
    return __dmul_rn(a.value_, b.value_);
#else
    return sealed(a.value_ * b.value_);
#endif
  }
  friend KOKKOS_FORCEINLINE_FUNCTION Strict operator+(Strict a, Strict b) {
#ifdef __CUDA_ARCH__
    return __dadd_rn(a.value_, b.value_);
#else
    return sealed(a.value_ + b.value_);
#endif
  }
  friend KOKKOS_FORCEINLINE_FUNCTION Strict operator-(Strict a, Strict b) { return a + Strict(-b.value_); }

 private:
  double value_;
};

/// For the library's own sources, which are compiled without fast math on the host.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION T ieee_add(T a, T b) {
#ifdef __CUDA_ARCH__
  if constexpr (std::is_same_v<T, float>) {
    asm("add.rn.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
    return a;
  } else
#endif
    return a + b;
}

template <class T>
KOKKOS_FORCEINLINE_FUNCTION double widened(T value) {
#ifdef __CUDA_ARCH__
  if constexpr (std::is_same_v<T, float>) {
    double wide;
    asm("cvt.f64.f32 %0, %1;" : "=d"(wide) : "f"(value));
    return wide;
  } else
#endif
    return static_cast<double>(value);
}

}  // namespace SameSum::Impl
