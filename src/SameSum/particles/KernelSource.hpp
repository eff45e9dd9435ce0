#pragma once

#include "SameSum/particles/Outlets.hpp"
#include "SameSum/particles/Reading.hpp"

// The source of a user's kernel. A source turns particles into terms, one component at a time.
namespace SameSum::Impl {

/// Gives the forms of add() that take one index per direction to a sink that has `put(indices, component, value)`.
template <int Dim, class Sink>
class SinkInterface {
 public:
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION void add(std::int64_t i, int component, T value) const requires(Dim == 1) {
    static_cast<const Sink*>(this)->put({i, 0, 0}, component, widened_in_any_mode(value));
  }
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION void add(std::int64_t i, std::int64_t j, int component, T value) const
      requires(Dim == 2) {
    static_cast<const Sink*>(this)->put({i, j, 0}, component, widened_in_any_mode(value));
  }
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION void add(std::int64_t i, std::int64_t j, std::int64_t k, int component, T value) const
      requires(Dim == 3) {
    static_cast<const Sink*>(this)->put({i, j, k}, component, widened_in_any_mode(value));
  }
};

/// What a user's kernel adds its terms to. Unless it takes all components, the kernel runs once for each, and the
/// terms for the others are ignored.
template <int Dim, bool TakesAll, class Outlet>
class KernelSink : public SinkInterface<Dim, KernelSink<Dim, TakesAll, Outlet>> {
 public:
  KOKKOS_FORCEINLINE_FUNCTION KernelSink(const Job& job, const Request& request, const Located& located, Outlet& outlet)
      : outlet_(outlet),
        request_(request),
        located_(located),
        components_(job.target.components),
        below_(job.halo.below[0]),
        width_(job.halo.below[0] + job.halo.above[0]) {
    SAMESUM_UNROLL
    for (int d = 0; d < 3; ++d) cell_.at[d] = std::int64_t{job.target.frame.first_index[d]} + located.cell[d];
  }

  /// The particle's cell, from which its reach is measured.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION std::int64_t cell(int direction) const { return cell_[direction]; }
  /// How far into that cell the particle lies, from 0 to 1.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION double fraction(int direction) const {
    return static_cast<double>(Strict(located_.u[direction]) - Strict(located_.cell[direction]));
  }
  /// Whether a component's terms count this time. A kernel may skip the work for those that do not.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool wants(int component) const {
    return TakesAll || component == request_.component;
  }

  KOKKOS_FORCEINLINE_FUNCTION void put(const Index& index, int component, double term) const {
    // Kernels mostly count from cell(), which the compiler can then cancel.
    const Index offset = index.minus<Dim>(cell_);
    Point point = located_.cell;
    bool is_in_reach = true;
    SAMESUM_UNROLL
    for (int d = 0; d < Dim; ++d) {
      is_in_reach &= static_cast<std::uint64_t>(offset[d]) + below_ <= width_;
      point[d] = static_cast<int>(static_cast<unsigned>(point[d]) + static_cast<unsigned>(offset[d]));
    }
    if (static_cast<unsigned>(component) >= components_) [[unlikely]] {
      outlet_.refuse(NoSuchComponent, component, {});
    } else if (!wants(component)) {
      return;
    } else if (!is_in_reach) [[unlikely]] {
      outlet_.refuse(PastReach, component, offset);
    } else if constexpr (TakesAll) {
      outlet_.add(index, component, term);
    } else {
      outlet_.add(point, term);
    }
  }

 private:
  Outlet& outlet_;
  Request request_;
  Located located_;
  Index cell_{};
  unsigned components_;
  unsigned below_;
  unsigned width_;
};

template <int Dim, class List, class Kernel>
struct KernelSource : PositionReader<Dim, List> {
  static constexpr int shares = 1;
  static constexpr bool has_records = false;
  static constexpr bool weaves = false;
  static constexpr bool may_exceed_scratch = true;
  static constexpr int teams_per_processor = 4;  // leaves the user's kernel more registers
  static constexpr int window_words = wide_window_words;
  static constexpr int headroom = 22;  // a window takes under 2^9 terms from each of 2^13 particles
  static constexpr int room_above = 5;
  static constexpr int depth = 20;
  static constexpr int least_limbs = 4;
  Kernel kernel;

  template <bool TakesAll, class Outlet>
  KOKKOS_FORCEINLINE_FUNCTION void run(const Job& job, const List& list, const Request& request, const Located& located,
                                       Outlet& outlet) const {
    KernelSink<Dim, TakesAll, Outlet> sink(job, request, located, outlet);
    kernel(list, request.index, sink);
  }

  using Cursor = RequestCursor<List>;

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Cursor cursor_at(const List& list, const Request& first) const {
    return {&list, first};
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Loaded load(const Frame& frame, const Cursor& cursor, int n) const {
    return load_position<Dim>(frame, *cursor.list, cursor.first.index + n);
  }

  KOKKOS_FORCEINLINE_FUNCTION void probe(const Job& job, const ListHeader& header, const List& list,
                                         const Request& request, ProbeOutlet& outlet) const {
    Located located{};
    if (this->read(job.target, list, request.index, request.particle, located) &&
        job.lists.care_for<Dim>(job.target, header, located.cell, request.particle) != Care::None)
      run<false>(job, list, request, located, outlet);
  }

  template <class Outlet>
  KOKKOS_FORCEINLINE_FUNCTION void some_terms(const Job& job, const List& list, const Request& request,
                                              const Located& located, int /*first*/, int /*step*/,
                                              Outlet& outlet) const {
    run<false>(job, list, request, located, outlet);
  }

  template <class Outlet>
  KOKKOS_FORCEINLINE_FUNCTION void all_terms(const Job& job, const Cursor& cursor, int n, const Located& located,
                                             double /*weight*/, int /*thread*/, Outlet& outlet) const {
    run<false>(job, *cursor.list, cursor.request(n), located, outlet);
  }
};

}  // namespace SameSum::Impl
