#pragma once

#include "SameSum/particles/Lists.hpp"
#include "SameSum/particles/Outlets.hpp"
#include "SameSum/particles/Particles.hpp"
#include "SameSum/particles/Splines.hpp"

// A source turns the user's particles into terms, one component at a time.
namespace SameSum::Impl {

template <class List>
KOKKOS_FORCEINLINE_FUNCTION bool is_active(const List& list, std::int64_t i) {
  if constexpr (requires { ParticleTraits<List>::is_active(list, i); }) {
    return ParticleTraits<List>::is_active(list, i);
  } else if constexpr (requires { list.is_active(i); }) {
    return list.is_active(i);
  } else {
    return true;
  }
}

template <class List>
inline constexpr bool has_cell_positions =
    std::is_same_v<std::remove_cvref_t<decltype(ParticleTraits<List>::position(std::declval<const List&>(), 0, 0))>,
                   CellPosition>;

/// A position in space, or a CellPosition as cells from the domain's corner.
template <class List>
KOKKOS_FORCEINLINE_FUNCTION double raw_position(const Frame& frame, const List& list, std::int64_t i, int d) {
  const auto position = ParticleTraits<List>::position(list, i, d);
  if constexpr (has_cell_positions<List>) {
    const auto cell = static_cast<double>(std::int64_t{position.cell} - frame.first_index[d]);
    const auto sum = static_cast<double>(Strict(cell) + Strict(position.offset));
    // An offset just below 1 must not round into the next cell.
    const bool spills = position.offset < 1 && sum == cell + 1;
    return spills ? Kokkos::bit_cast<double>(Kokkos::bit_cast<std::int64_t>(sum) + (sum > 0 ? -1 : 1)) : sum;
  } else {
    return widened(position);
  }
}

/// False, after a report, if the position is not near the domain.
template <int Dim>
KOKKOS_FORCEINLINE_FUNCTION bool locate_or_report(const Target& target, const double (&raw)[3], bool is_in_cells,
                                                  std::int64_t particle, Located& located) {
  const Frame& frame = target.frame;
  bool is_near = true;
  located = {};
  SAMESUM_UNROLL
  for (int d = 0; d < Dim; ++d) {
    const double u = is_in_cells ? raw[d] : frame.coordinate<Strict>(d, raw[d]);
    is_near &= frame.is_near(d, u);
    located.u[d] = u;
    located.cell[d] = floor_to_int(u);
  }
  if (!is_near) [[unlikely]]
    target.report(OutsideDomain, particle, 0, raw[0], raw[1], raw[2]);
  return is_near;
}

/// What locate_or_report would find, if the cell turns out to lie near the domain and below its top. False for a NaN.
template <int Dim>
KOKKOS_FORCEINLINE_FUNCTION bool glance_at(const Frame& frame, const double (&raw)[3], bool is_in_cells,
                                           Located& located) {
  located = {};
  bool is_number = true;
  SAMESUM_UNROLL
  for (int d = 0; d < Dim; ++d) {
    const double u = is_in_cells ? raw[d] : frame.unclamped<Strict>(d, raw[d]);
    located.cell[d] = floor_to_int(u);
    located.u[d] = u;
    is_number &= !Kokkos::isnan(u);
  }
  return is_number;
}

/// What the inner loop loads for a particle. It does so one particle ahead, to hide the wait for memory.
struct Loaded {
  double raw[3];
  double weight;
  bool is_active;
};

template <int Dim, class List>
KOKKOS_FORCEINLINE_FUNCTION Loaded load_position(const Frame& frame, const List& list, std::int64_t i) {
  Loaded loaded{{}, 0, is_active(list, i)};
  SAMESUM_UNROLL
  for (int d = 0; d < Dim; ++d)
    if (loaded.is_active) loaded.raw[d] = raw_position(frame, list, i, d);
  return loaded;
}

/// One component of a list's particles from `first` on, as a list itself.
template <class List>
struct ListFrom {
  const List* list;
  std::int64_t first;
  int component;

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool is_active(std::int64_t n) const {
    return Impl::is_active(*list, first + n);
  }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION auto position(std::int64_t n, int d) const {
    return ParticleTraits<List>::position(*list, first + n, d);
  }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION auto weight(std::int64_t n) const {
    return ParticleTraits<List>::weight(*list, first + n, component);
  }
};

template <class List>
struct SliceOf {
  using type = ListFrom<List>;
  static KOKKOS_FORCEINLINE_FUNCTION type from(const List& list, std::int64_t first, int component) {
    return {&list, first, component};
  }
};

template <class Position, class Weight, class Space>
struct SliceOf<Particles<Position, Weight, Space>> {
  using List = Particles<Position, Weight, Space>;
  using type = typename List::Slice;
  static KOKKOS_FORCEINLINE_FUNCTION type from(const List& list, std::int64_t first, int component) {
    return list.slice(first, component);
  }
};

/// The part of a source that reads positions.
template <int Dim, class ParticleList>
struct PositionReader {
  using List = ParticleList;
  static constexpr int dimensions = Dim;

  /// False for a particle that is masked out, or far from the domain, which is reported.
  KOKKOS_FORCEINLINE_FUNCTION bool read(const Target& target, const List& list, std::int64_t i, std::int64_t particle,
                                        Located& located) const {
    const Loaded loaded = load_position<Dim>(target.frame, list, i);
    return loaded.is_active && locate_or_report<Dim>(target, loaded.raw, has_cell_positions<List>, particle, located);
  }

  static KOKKOS_FORCEINLINE_FUNCTION bool is_in_cells() { return has_cell_positions<List>; }
};

/// The particle that a source is asked for.
struct Request {
  std::int64_t index;     // in its list
  std::int64_t particle;  // in the call
  int component;
  unsigned nodal;
};

template <class List>
struct RequestCursor {
  const List* list;
  Request first;

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Request request(int n) const {
    return {first.index + n, first.particle + n, first.component, first.nodal};
  }
};

/// Enough for a block under the widest spline, and within the 40 kB of scratch that Kokkos offers on every GPU.
inline constexpr int wide_window_words = 8788;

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
      const int turn = static_cast<int>(static_cast<unsigned>(thread) /
                                        (d == 0   ? 1
                                         : d == 1 ? width
                                                  : width * width) %
                                        width);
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
  static constexpr int headroom = 13;   // a particle has one term for a point
  static constexpr int room_above = 2;  // binades above the largest sample
  static constexpr int depth = spline_depth(Dim, Order);
  static constexpr int least_limbs = depth < 24 ? 3 : 4;
  // A window has room for a block or two. Its size sets how many teams share a processor of an H100.
  static constexpr int window_words = least_limbs == 3 ? 6000 : wide_window_words;
  static constexpr int teams_per_processor = least_limbs == 3 ? 8 : 6;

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

  /// Gives terms that tell how large this particle's can be.
  KOKKOS_FORCEINLINE_FUNCTION void probe(const Job& /*unused*/, const List& list, const Request& request,
                                         ProbeOutlet& outlet) const {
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

/// Gives the forms of add() that take one index per direction to a sink that has `put(indices, component, value)`.
template <int Dim, class Sink>
class SinkInterface {
 public:
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION void add(std::int64_t i, int component, T value) const requires(Dim == 1) {
    static_cast<const Sink*>(this)->put({i, 0, 0}, component, widened(value));
  }
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION void add(std::int64_t i, std::int64_t j, int component, T value) const
      requires(Dim == 2) {
    static_cast<const Sink*>(this)->put({i, j, 0}, component, widened(value));
  }
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION void add(std::int64_t i, std::int64_t j, std::int64_t k, int component, T value) const
      requires(Dim == 3) {
    static_cast<const Sink*>(this)->put({i, j, k}, component, widened(value));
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
        first_index_(job.target.frame.first_index),
        components_(job.target.components),
        below_(job.halo.below[0]),
        width_(job.halo.below[0] + job.halo.above[0]) {}

  /// The particle's cell, from which its reach is measured.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION std::int64_t cell(int direction) const {
    return std::int64_t{first_index_[direction]} + located_.cell[direction];
  }
  /// How far into that cell the particle lies, from 0 to 1.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION double fraction(int direction) const {
    return static_cast<double>(Strict(located_.u[direction]) - Strict(located_.cell[direction]));
  }
  /// Whether a component's terms count this time. A kernel may skip the work for those that do not.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool wants(int component) const {
    return TakesAll || component == request_.component;
  }

  KOKKOS_FORCEINLINE_FUNCTION void put(const Index& index, int component, double term) const {
    const Index point = index.minus<Dim>(first_index_);
    const Index offset = point.minus<Dim>(located_.cell);
    bool is_in_reach = true;
    SAMESUM_UNROLL
    for (int d = 0; d < Dim; ++d) is_in_reach &= static_cast<std::uint64_t>(offset[d]) + below_ <= width_;
    if (static_cast<unsigned>(component) >= components_) [[unlikely]] {
      outlet_.refuse(NoSuchComponent, component, {});
    } else if (!wants(component)) {
      return;
    } else if (!is_in_reach) [[unlikely]] {
      outlet_.refuse(PastReach, component, offset);
    } else if constexpr (TakesAll) {
      outlet_.add(index, component, term);
    } else {
      outlet_.add(point.narrowed(), term);
    }
  }

 private:
  Outlet& outlet_;
  Request request_;
  Located located_;
  Point first_index_;
  unsigned components_;
  std::uint64_t below_;
  std::uint64_t width_;
};

template <int Dim, class List, class Kernel>
struct KernelSource : PositionReader<Dim, List> {
  static constexpr int shares = 1;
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

  KOKKOS_FORCEINLINE_FUNCTION void probe(const Job& job, const List& list, const Request& request,
                                         ProbeOutlet& outlet) const {
    Located located{};
    if (this->read(job.target, list, request.index, request.particle, located))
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
