#pragma once

#include <Kokkos_Core.hpp>
#include <cstdint>

#include "SameSum/support/Spaces.hpp"

namespace SameSum {

/// The values `functor(i)`, for each std::int64_t i below `count`, in place of a View. The functor runs in a kernel.
template <class Functor>
struct Generated {
  Generated(std::int64_t item_count, const Functor& item_at) : count(item_count), functor(item_at) {}

  std::int64_t count;
  Functor functor;
};

// A source gives a sum its items in chunks. A chunk has a `count` and gives item n of those; `run_at(n)` is a chunk of
// those from n on that lie at one stride, which a host thread reads in a vector loop, and `fetch` starts to load it.
namespace Impl {

template <class T>
inline constexpr bool is_generated = false;
template <class Functor>
inline constexpr bool is_generated<Generated<Functor>> = true;

template <class Reader>
using ItemOf = std::remove_cvref_t<decltype(std::declval<const Reader&>()(std::int64_t{0}))>;

template <class T>
struct DenseItems {
  T* data;

  KOKKOS_FORCEINLINE_FUNCTION T& operator()(std::int64_t i) const { return data[i]; }
};

template <class T>
struct StridedItems {
  T* data;
  std::int64_t stride;

  KOKKOS_FORCEINLINE_FUNCTION T& operator()(std::int64_t i) const { return data[i * stride]; }
};

/// Threads `first`, `first + step`, ... share the fetching of some items, if those are dense.
template <class Items>
KOKKOS_FORCEINLINE_FUNCTION void fetch_items(const Items& /*unused*/, std::int64_t /*from*/, int /*count*/,
                                             int /*first*/, int /*step*/) {}

template <class T>
KOKKOS_FORCEINLINE_FUNCTION void fetch_items(const DenseItems<T>& items, std::int64_t from, int count, int first,
                                             int step) {
  constexpr int per_line = sizeof(T) < 64 ? 64 / sizeof(T) : 1;
  for (int n = first * per_line; n < count; n += step * per_line) fetch_ahead(items.data + from + n);
}

template <class Exec, class View>
void require_reachable(const View& /*unused*/) {
  static_assert(Kokkos::SpaceAccessibility<Exec, typename View::memory_space>::accessible,
                "SameSum: the execution space cannot reach a View's memory space");
}

/// Anything that is indexed by one number: a View of rank 1, or a Generated.
template <class Exec, class Given>
auto items_of(const Given& given) {
  if constexpr (is_generated<Given>) {
    return given.functor;
  } else {
    static_assert(Given::rank() == 1, "SameSum: this call takes Views of rank 1");
    require_reachable<Exec>(given);
    if constexpr (std::is_same_v<typename Given::array_layout, Kokkos::LayoutStride>) {
      return StridedItems<typename Given::value_type>{given.data(), static_cast<std::int64_t>(given.stride(0))};
    } else {
      return DenseItems<typename Given::value_type>{given.data()};
    }
  }
}

template <class Given>
std::int64_t size_of(const Given& given) {
  if constexpr (is_generated<Given>) {
    return given.count;
  } else {
    return static_cast<std::int64_t>(given.size());
  }
}

template <class Reader>
struct IndexedSource {
  using Item = ItemOf<Reader>;
  static constexpr int chunk_length = sizeof(Item) <= 4 ? 512 : 256;

  struct Chunk {
    const Reader& reader;
    std::int64_t first;
    int count;

    KOKKOS_FORCEINLINE_FUNCTION Item operator()(int n) const { return reader(first + n); }
    [[nodiscard]] Chunk run_at(int n) const { return {reader, first + n, count - n}; }
    KOKKOS_FORCEINLINE_FUNCTION void fetch(int thread, int threads) const {
      fetch_items(reader, first, count, thread, threads);
    }
  };

  Reader reader;
  std::int64_t count;

  [[nodiscard]] KOKKOS_FUNCTION std::int64_t chunks() const { return (count + chunk_length - 1) / chunk_length; }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Chunk chunk(std::int64_t number) const {
    const std::int64_t first = number * chunk_length;
    return {reader, first, static_cast<int>(Kokkos::min<std::int64_t>(int{chunk_length}, count - first))};
  }
};

template <class T>
struct Factors {
  T first;
  T second;
};

/// Two chunks of one shape.
template <class A, class B>
struct PairedChunk {
  A a;
  B b;
  int count = a.count;

  KOKKOS_FORCEINLINE_FUNCTION auto operator()(int n) const { return Factors<ItemOf<A>>{a(n), b(n)}; }
  KOKKOS_FORCEINLINE_FUNCTION void fetch(int thread, int threads) const {
    a.fetch(thread, threads);
    b.fetch(thread, threads);
  }
  [[nodiscard]] auto run_at(int n) const {
    return PairedChunk<decltype(a.run_at(n)), decltype(b.run_at(n))>{a.run_at(n), b.run_at(n)};
  }
};

template <class A, class B>
struct PairedSource {
  static_assert(std::is_same_v<typename A::Item, typename B::Item>, "SameSum::dot: both sides need one value type");
  using Item = Factors<typename A::Item>;
  A a;
  B b;

  [[nodiscard]] KOKKOS_FUNCTION std::int64_t chunks() const { return a.chunks(); }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION auto chunk(std::int64_t number) const {
    return PairedChunk<typename A::Chunk, typename B::Chunk>{a.chunk(number), b.chunk(number)};
  }
};

}  // namespace Impl
}  // namespace SameSum
