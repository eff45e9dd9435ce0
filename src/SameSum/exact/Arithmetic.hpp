#pragma once

#include <Kokkos_Core.hpp>

// Single IEEE operations that no compiler flag can fuse, reorder or flush to zero.
namespace SameSum::Impl {

/// Hides a float or a double from the optimizer, so that the operation that made it is not merged with the next.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION T sealed(T value) {
  if constexpr (std::is_same_v<T, double> || std::is_same_v<T, float>) {
#if defined(__CUDA_ARCH__)
    // The _rn intrinsics are never fused there.
#elif defined(__HIP_DEVICE_COMPILE__)
    asm("" : "+v"(value));
#elif defined(__x86_64__) && !defined(__SYCL_DEVICE_ONLY__)
    asm("" : "+x"(value));
#elif defined(__aarch64__) && !defined(__SYCL_DEVICE_ONLY__)
    asm("" : "+w"(value));
#else
    const volatile T stored = value;
    value = stored;
#endif
  }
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

/// `value * scale + addend`, where the product is exact, so that it may be fused or not.
KOKKOS_FORCEINLINE_FUNCTION double scaled_sum(double value, double scale, double addend) {
  KOKKOS_IF_ON_DEVICE((return sealed(Kokkos::fma(value, scale, addend));))
  KOKKOS_IF_ON_HOST((return sealed(sealed(value * scale) + addend);))
}

/// The floor as an int. It is far from any mesh if the value is, and anything for a NaN.
KOKKOS_FORCEINLINE_FUNCTION int floor_to_int(double value) {
#ifdef __CUDA_ARCH__
  return __double2int_rd(value);
#else
  return value > -0x1p30 && value < 0x1p30 ? static_cast<int>(Kokkos::floor(value)) : 1 << 30;
#endif
}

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

/// The same in the user's own host loop, where the processor may be set to read subnormals as zero.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION double widened_in_any_mode(T value) {
  if constexpr (std::is_same_v<T, float>) {
    KOKKOS_IF_ON_HOST(
        (const auto bits = Kokkos::bit_cast<std::uint32_t>(value);
         if ((bits & 0x7f800000U) == 0) return (bits & 0x7fffffU) * (bits >> 31U != 0 ? -0x1p-149 : 0x1p-149);))
  }
  return widened(value);
}

template <class T>
KOKKOS_FORCEINLINE_FUNCTION T narrowed(double value) {
#ifdef __CUDA_ARCH__
  if constexpr (std::is_same_v<T, float>) {
    float narrow;
    asm("cvt.rn.f32.f64 %0, %1;" : "=f"(narrow) : "d"(value));
    return narrow;
  } else
#endif
    return static_cast<T>(value);
}

}  // namespace SameSum::Impl
