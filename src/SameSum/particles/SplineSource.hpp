#pragma once

#include "SameSum/particles/Outlets.hpp"
#include "SameSum/particles/Reading.hpp"
#include "SameSum/particles/Splines.hpp"

// The source of the built-in shapes. A source turns particles into terms, one component at a time.
namespace SameSum::Impl {

/// A term is ((weight * z) * y) * x, where x, y and z are the spline's weights along the axes.
template <int Dim, int Order>
struct SplineTerms {
  static constexpr int width = Order + 1;
  static constexpr int count = width * (Dim > 1 ? width : 1) * (Dim > 2 ? width : 1);

  /// Terms `first`, `first + step`, ..., in a loop that stays small.
  template <class Outlet>
  static KOKKOS_FORCEINLINE_FUNCTION void some(double weight, const Located& located, unsigned nodal, int first,
                                               int step, Outlet& outlet) {
    SAMESUM_KEEP_LOOP
    for (int number = first; number < count; number += step) {
      const int digits[3] = {number % width, number / width % width, number / (width * width)};
      Point point{};
      Strict term = weight;
      SAMESUM_UNROLL
      for (int d = Dim - 1; d >= 0; --d) {
        const auto stencil = Stagger::of(Order, ((nodal >> d) & 1U) != 0).template stencil_at<Strict>(located.u[d]);
        point[d] = stencil.first + digits[d];
        if (Order > 0) term = term * spline_weight<Order>(stencil.phase, digits[d]);
      }
      outlet.add(point, static_cast<double>(term));
    }
  }

  /// All terms, unrolled. Each thread starts at another corner of the stencil, so that the particles of one cell,
  /// which neighbouring threads hold, do not queue at one address.
  template <class Outlet>
  static KOKKOS_FORCEINLINE_FUNCTION void all(double weight, const Located& located, const Stagger* staggers,
                                              int thread, Outlet& outlet) {
    Strict shape[3][width];
    unsigned index[3][width] = {};
    Strict least = weight;
    SAMESUM_UNROLL
    for (int d = Dim - 1; d >= 0; --d) {
      const auto stencil = staggers[d].stencil_at<Strict>(located.u[d]);
      const unsigned digit = static_cast<unsigned>(thread) / (d == 0 ? 1 : d == 1 ? width : width * width);
      const auto turn = static_cast<int>((digit + outlet.turn_to_banks(d, stencil.first)) % width);
      SAMESUM_UNROLL
      for (int n = 0; n < width; ++n) {
        shape[d][n] = spline_weight<Order>(stencil.phase, n);
        index[d][n] = outlet.index_along(d, stencil.first + (n + turn) % width);
      }
      if (Order > 0)
        least = least * least_spline_weight(static_cast<double>(shape[d][0]), static_cast<double>(shape[d][Order]));
      rotate(shape[d], turn);
    }
    if (!outlet.takes_all(static_cast<double>(least), weight)) return;
    SAMESUM_UNROLL
    for (int k = 0; k < (Dim > 2 ? width : 1); ++k) {
      const Strict plane = Dim > 2 && Order > 0 ? Strict(weight) * shape[2][k] : weight;
      SAMESUM_UNROLL
      for (int j = 0; j < (Dim > 1 ? width : 1); ++j) {
        const Strict row = Dim > 1 && Order > 0 ? plane * shape[1][j] : plane;
        SAMESUM_UNROLL
        for (int i = 0; i < width; ++i)
          outlet.add_at(index[2][k] + index[1][j] + index[0][i],
                        static_cast<double>(Order > 0 ? row * shape[0][i] : row));
      }
    }
  }

 private:
  static KOKKOS_FORCEINLINE_FUNCTION void rotate(Strict (&values)[width], int turn) {
    SAMESUM_UNROLL
    for (int step = 1; step < width; step *= 2) {
      Strict turned[width];
      SAMESUM_UNROLL
      for (int n = 0; n < width; ++n) turned[n] = (turn & step) != 0 ? values[(n + step) % width] : values[n];
      SAMESUM_UNROLL
      for (int n = 0; n < width; ++n) values[n] = turned[n];
    }
  }
};

template <int Dim, int Order, class List>
struct SplineSource : PositionReader<Dim, List> {
  using Terms = SplineTerms<Dim, Order>;
  static constexpr int shares = Terms::count;  // threads that can share one particle
  static constexpr bool may_exceed_scratch = false;
  static constexpr bool has_records = true;  // and all_terms then needs no cursor of the particle's own
  static constexpr bool weaves = Dim == 3 && Order == 3;
  static constexpr int headroom = 13;   // a particle has one term for a point
  static constexpr int room_above = 2;  // binades above the largest sample
  static constexpr int depth = spline_depth(Dim, Order);
  static constexpr int least_limbs = depth < 24 ? 3 : 4;
  // A window has room for a block or two. Its size sets how many teams share a processor of an H100.
  static constexpr int window_words = least_limbs == 3 ? 6000 : wide_window_words;
  static constexpr int teams_per_processor = least_limbs == 3 ? 8 : 6;

  struct alignas(16) Pair {
    double at[2];
  };

  /// What the inner loop needs for one component of the particles from one on.
  struct Cursor {
    typename SliceOf<List>::type particles;
    Stagger staggers[Dim];
  };

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Cursor cursor_at(const List& list, const Request& first) const {
    Cursor cursor{SliceOf<List>::from(list, first.index, first.component), {}};
    for (int d = 0; d < Dim; ++d) cursor.staggers[d] = Stagger::of(Order, ((first.nodal >> d) & 1U) != 0);
    return cursor;
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Loaded load(const Frame& frame, const Cursor& cursor, int n) const {
    Loaded loaded = load_position<Dim>(frame, cursor.particles, n);
    if (loaded.is_active) loaded.weight = widened(cursor.particles.weight(n));
    return loaded;
  }

  /// A record is a particle's position and weights, in whole pairs. Particles in no order are copied to records as they
  /// are binned, since reading them where they lie would fetch a sector of memory for each number.
  static KOKKOS_FORCEINLINE_FUNCTION int record_length(int components) { return (Dim + components + 1) / 2 * 2; }

  KOKKOS_FORCEINLINE_FUNCTION void write_record(const Target& target, const List& list, std::int64_t i, double* records,
                                                std::int64_t place) const {
    const auto weight = [&](int c) { return c < target.components ? weight_of(list, {i, 0, c, 0}) : 0; };
    const auto number = [&](int n) { return n < Dim ? raw_position(target.frame, list, i, n) : weight(n - Dim); };
    const int length = record_length(target.components);
    auto* pairs = reinterpret_cast<Pair*>(records + place * length);
    const Pair first[] = {{{number(0), number(1)}}, {{number(2), number(3)}}};
    pairs[0] = first[0];
    if (length > 2) pairs[1] = first[1];
    for (int n = 4; n < length; n += 2) pairs[n / 2] = {{weight(n - Dim), weight(n + 1 - Dim)}};
  }

  static KOKKOS_FORCEINLINE_FUNCTION Loaded read_record(const double* records, std::int64_t place, int components,
                                                        int component) {
    const double* record = records + place * record_length(components);
    const Pair first = *reinterpret_cast<const Pair*>(record);
    return {{first.at[0], first.at[1], Dim > 2 ? record[2] : 0}, record[Dim + component], true};
  }

  /// Gives terms that tell how large this particle's can be.
  KOKKOS_FORCEINLINE_FUNCTION void probe(const Job& /*unused*/, const ListHeader& /*unused*/, const List& list,
                                         const Request& request, ProbeOutlet& outlet) const {
    if (is_active(list, request.index)) outlet.add({}, weight_of(list, request));
  }

  template <class Outlet>
  KOKKOS_FORCEINLINE_FUNCTION void some_terms(const Job&, const List& list, const Request& request,
                                              const Located& located, int first, int step, Outlet& outlet) const {
    Terms::some(weight_of(list, request), located, request.nodal, first, step, outlet);
  }

  template <class Outlet>
  KOKKOS_FORCEINLINE_FUNCTION void all_terms(const Job& /*unused*/, const Cursor& cursor, int /*n*/,
                                             const Located& located, double weight, int thread, Outlet& outlet) const {
    Terms::all(weight, located, cursor.staggers, thread, outlet);
  }

  static KOKKOS_FORCEINLINE_FUNCTION double weight_of(const List& list, const Request& request) {
    return widened(ParticleTraits<List>::weight(list, request.index, request.component));
  }
};

}  // namespace SameSum::Impl
