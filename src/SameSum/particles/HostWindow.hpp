#pragma once

#include <cstdlib>
#include <memory>
#include <vector>

#include "SameSum/exact/FixedSum.hpp"
#include "SameSum/particles/HostWriter.hpp"

namespace SameSum::Impl {

/// One host thread's private sums for the part of the mesh that it is adding to. It serves the user's kernels and
/// sinks, whose terms come one at a time. A term outside its place or range goes straight to the pages, and the window
/// follows once such terms have cost as much as moving it would. Adding does not throw.
class HostWindow {
  struct Placement {
    Index lo;  // in the layout's indices
    std::uint64_t extent[3];
    std::uint64_t components;
    std::uint64_t row, plane, volume;
    FixedSum* sums;
    const FixedRange::Table* tables;

    /// False if the point is outside the window.
    template <int Dim>
    [[gnu::always_inline]] bool find(const Index& index, int component, std::uint64_t& place) const {
      const Index at = index.minus<Dim>(lo);
      const auto along = [&](int d) { return static_cast<std::uint64_t>(at[d]); };
      place = component * volume + along(2) * plane + along(1) * row + along(0);
      return static_cast<unsigned>(component) < components && (Dim < 3 || along(2) < extent[2]) &&
             (Dim < 2 || along(1) < extent[1]) && along(0) < extent[0];
    }
  };

 public:
  /// It copies the window's placement, so that the compiler can share the work on it among a particle's terms. If the
  /// window moves meanwhile, its tables are emptied until the last handle is gone, and every term takes the long way.
  class Handle {
   public:
    KOKKOS_FORCEINLINE_FUNCTION explicit Handle(HostWindow& window) : window_(window), at_(window.take_handle()) {}
    Handle(const Handle&) = delete;
    Handle& operator=(const Handle&) = delete;
    KOKKOS_FORCEINLINE_FUNCTION ~Handle() { --window_.handles_; }

    /// The index is the layout's. It and the component may be anything.
    template <int Dim>
    [[gnu::always_inline]] void add(const Index& index, int component, double term) const {
      std::uint64_t place = 0;
      if (at_.find<Dim>(index, component, place)) [[likely]] {
        const std::int64_t multiplier = at_.tables[component][FixedRange::key_of(term)];
        if (multiplier != 0) [[likely]] {
          if (at_.sums[place].try_add(term, multiplier)) return;
        } else if (window_.takes_plain_) {
          return at_.sums[place].add_plain(term);
        }
      }
      window_.add_slowly(index[0], index[1], index[2], component, term);
    }

   private:
    HostWindow& window_;
    const Placement at_;
  };

  /// `reached` holds every point that this rank's particles can reach, before any wrapping.
  void start(HostWriter& writer, const Span& reached);

  /// Moves all sums to the pages.
  void flush();
  void discard();

  [[nodiscard]] std::size_t bytes() const;

 private:
  /// Zeros that take no memory until they are written.
  template <class T>
  struct Zeros {
    struct Free {
      void operator()(T* memory) const { std::free(memory); }
    };
    std::unique_ptr<T, Free> data;
    std::size_t count = 0;

    bool reserve(std::size_t wanted);
  };

  struct Range {
    FixedRange held;
    int missed_top = 0;  // the largest exponent among the terms that it has missed
  };

  KOKKOS_FORCEINLINE_FUNCTION const Placement& take_handle() {
    KOKKOS_IF_ON_HOST((if (handles_++ == 0 && !is_published_) publish(true);))
    return at_;
  }

  [[gnu::cold]] void publish(bool is_published) noexcept;
  [[gnu::cold]] void add_slowly(std::int64_t i, std::int64_t j, std::int64_t k, int component, double term) noexcept;
  bool try_add(std::uint64_t place, const Point& point, int component, double term);
  void follow(const Point& point, bool is_outside);
  [[nodiscard]] Placement shape() const;
  bool allocate();
  void move_to(const Point& point);
  void flush_block(const Span& block, int component);

  Placement at_{};
  int handles_ = 0;
  bool is_published_ = false;
  bool takes_plain_ = false;
  HostWriter* writer_ = nullptr;
  Span reached_{};
  Point corner_{};  // from the domain's
  std::int64_t misses_ = 0;
  std::int64_t patience_ = 0;
  std::vector<Range> ranges_;
  Zeros<FixedSum> sums_;
  Zeros<FixedRange::Table> tables_;
};

}  // namespace SameSum::Impl
