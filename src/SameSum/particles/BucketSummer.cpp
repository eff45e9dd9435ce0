// FIXME_NVCC: its device pass would compile these host-only loops, slowly and with warnings.
#ifndef __CUDA_ARCH__

#include "SameSum/particles/BucketSummer.hpp"

#include <cmath>
#include <numeric>
#include <utility>

#include "SameSum/exact/ScratchWindow.hpp"
#include "SameSum/exact/SplitSum.hpp"
#include "SameSum/particles/HostSplineSource.hpp"

namespace SameSum::Impl {
namespace {

static_assert(max_bucket_particles <= Splitter::max_terms);

template <int Count, class Body>
[[gnu::always_inline]] inline void unrolled(const Body& body) {
  [&]<int... N>(std::integer_sequence<int, N...>) __attribute__((always_inline)) {
    (body(std::integral_constant<int, N>{}), ...);
  }
  (std::make_integer_sequence<int, Count>{});
}

constexpr int power(int base, int exponent) { return exponent == 0 ? 1 : base * power(base, exponent - 1); }

int particles_in(const Bucket& bucket, std::size_t sheet) {
  return std::min(sheet_length, bucket.count - static_cast<int>(sheet) * sheet_length);
}

Located locate(const double* sheet, int n, int dimensions) {
  Located located{};
  for (int d = 0; d < dimensions; ++d) {
    const double u = sheet[d * sheet_length + n];
    located.cell[d] = static_cast<int>(std::floor(u));
    located.u[d] = u;
  }
  return located;
}

/// Enough limbs for the spread of the weights, and for all but the rarest of a spline's small values.
Splitter splitter_for(const Bucket& bucket, int column, int dimensions, int order) {
  ExponentTally all{};
  const std::size_t step = 1 + bucket.sheets.size() / 4;
  for (std::size_t s = 0; s < bucket.sheets.size(); s += step) {
    const double* weights = bucket.sheets[s] + column * sheet_length;
    for (int n = 0, end = particles_in(bucket, s); n < end; ++n) all.note(weights[n]);
  }
  const int room_above = step > 1 ? 1 + all.spread() / 4 : 0;
  const int depth = all.spread() + room_above + spline_depth(dimensions, order);
  int limbs = 2;
  while (limbs < Splitter::max_limbs && Splitter::depth_of(limbs) < depth) ++limbs;
  return {all.top + 1 + room_above, limbs};
}

}  // namespace

/// Sums for one component of one block. They are kept in pencils along x, one for each (y, z) at which a stencil can
/// start, and a pencil has a sum for each of the stencil's rows. So a particle's terms are adjacent in memory.
/// Where they are just one cache line, each start along x has its own too, since overlapping stores would stall.
/// Where the rows are one more than whole cache lines, the last is kept apart, after all pencils.
template <int Dim, int Order>
class BucketSummer::Window {
 public:
  static constexpr int width = Order + 1;
  static constexpr int rows = power(width, Dim - 1);
  static constexpr int terms = width * rows;
  using V = std::conditional_t<(terms < 4), double, Vector>;
  static constexpr int lanes = lanes_of<V>;

  static constexpr int cells(int d) { return 1 << block_shift(Dim, d); }
  static constexpr int starts(int d) { return d < Dim ? cells(d) + 1 : 1; }
  static constexpr int extent(int d) { return d < Dim ? cells(d) + width : 1; }
  static constexpr bool shares_x = terms != 8;
  static constexpr int packed_rows = rows > 8 ? rows / 8 * 8 : rows;
  static constexpr int packed_terms = width * packed_rows;
  static constexpr int x_stride = shares_x ? packed_rows : terms;
  static constexpr int pencil_length = (starts(0) - 1) * x_stride + packed_terms;
  static constexpr int packed_length = starts(1) * starts(2) * pencil_length;
  static constexpr int apart_length = packed_rows < rows ? packed_length / packed_rows : 0;
  // The padding keeps the limbs of a point out of each other's cache sets.
  static constexpr std::size_t limb_stride = (packed_length + apart_length + lanes + 511) / 512 * 512 + 136;
  static constexpr std::size_t point_count = std::size_t{extent(0)} * extent(1) * extent(2);

  Window(BucketSummer& owner, const Bucket& bucket, int component)
      : owner_(owner),
        target_(owner.writer_->target()),
        bucket_(bucket),
        component_(component),
        nodal_(target_.rules[component].nodal),
        splitter_(splitter_for(bucket, Dim + component, Dim, Order)),
        origin_(target_.blocks.corners[bucket.slot]) {
    for (int d = 0; d < Dim; ++d) origin_[d] -= spline_reach_below(Order, is_nodal(d));
    constexpr std::size_t line = 64;
    owner.pencils_.resize(std::max(owner.pencils_.size(), Splitter::max_limbs * limb_stride + line));
    owner.points_.resize(std::max(owner.points_.size(), Splitter::max_limbs * point_count));
    pencils_ = owner.pencils_.data() +
               (line - reinterpret_cast<std::uintptr_t>(owner.pencils_.data()) % line) / sizeof(double);
  }

  void add_bucket() {
    if (target_.is_plain) return sum<1>();
    if (splitter_.limbs() == 2) return sum<2>();
    if (splitter_.limbs() == 3) return sum<3>();
    sum<Splitter::max_limbs>();
  }

 private:
  /// The spline's weights for a sheet. Those of the last direction include the particle's weight.
  struct Factors {
    alignas(64) double shape[Dim][width][sheet_length];
    alignas(64) unsigned start[sheet_length];
  };

  [[nodiscard]] bool is_nodal(int d) const { return ((nodal_ >> d) & 1U) != 0; }

  template <int Limbs>
  void sum() {
    Factors factors;
    for (std::size_t s = 0; s < bucket_.sheets.size(); ++s) {
      const int count = particles_in(bucket_, s);
      owner_.lookahead_->advance(count);
      if (s + 1 < bucket_.sheets.size())
        for (int at = 0; at < (Dim + 1) * sheet_length; at += 8) fetch_ahead(bucket_.sheets[s + 1] + at);
      prepare(bucket_.sheets[s], count, factors);
      accumulate<Limbs>(factors, count);
    }
    for (int limb = 0; limb < Limbs; ++limb)
      collect(pencils_ + limb * limb_stride, owner_.points_.data() + limb * point_count);
    flush<Limbs>();
  }

  /// A particle with a term that the limbs cannot hold is added term by term, and counts as zero here.
  [[gnu::noinline]] void prepare(const double* __restrict sheet, int count, Factors& __restrict factors) {
    const double* weights = sheet + (Dim + component_) * sheet_length;
    alignas(64) double least[sheet_length];
    alignas(64) double phase[sheet_length];
    // The loops run over whole sheets, whose length the compiler knows. Slots past `count` hold stale particles.
    for (int n = 0; n < sheet_length; ++n) {
      least[n] = std::abs(weights[n]);
      factors.start[n] = 0;
    }
    SAMESUM_UNROLL
    for (int d = Dim - 1; d >= 0; --d) {
      const unsigned stride = d == 0 ? x_stride : d == 1 ? pencil_length : pencil_length * starts(1);
      const int origin = origin_[d];
      const Stagger stagger = Stagger::of(Order, is_nodal(d));
      for (int n = 0; n < sheet_length; ++n) {
        const auto stencil = stagger.stencil_at<double>(sheet[d * sheet_length + n]);
        factors.start[n] += static_cast<unsigned>(stencil.first - origin) * stride;
        phase[n] = stencil.phase;
      }
      for (int n = 0; n < sheet_length; ++n) {
        SAMESUM_UNROLL
        for (int point = 0; point < width; ++point) factors.shape[d][point][n] = spline_weight<Order>(phase[n], point);
      }
      for (int n = 0; n < sheet_length; ++n)
        least[n] *= least_spline_weight(factors.shape[d][0][n], factors.shape[d][Order][n]);
    }
    const double floor = splitter_.floor();
    const double ceiling = splitter_.ceiling();
    std::int64_t misfits = 0;
    for (int n = 0; n < sheet_length; ++n) {
      const double size = std::abs(weights[n]);
      const double lowest = size == 0 ? floor : least[n];
      least[n] = size < ceiling ? lowest : 0;
      misfits += least[n] >= floor ? 0 : 1;
    }
    for (int point = 0; point < width; ++point)
      for (int n = 0; n < sheet_length; ++n) factors.shape[Dim - 1][point][n] *= weights[n];
    for (int n = 0; n < count && misfits > 0; ++n) {
      if (target_.is_plain ? std::isfinite(weights[n]) : least[n] >= floor) continue;
      owner_.add_particle(locate(sheet, n, Dim), weights[n], component_, -1);
      for (int point = 0; point < width; ++point) factors.shape[Dim - 1][point][n] = 0;
    }
  }

  /// Which of the stencil's points along `d` a term has, or -1 in the padding of the last vector.
  static constexpr int point_of(int term, int d) {
    const int x = term < packed_terms ? term / packed_rows : term < terms ? term - packed_terms : -1;
    const int row = term < packed_terms ? term % packed_rows : rows - 1;
    return d == 0 ? x : d == 1 ? row % width : row / width;
  }

  template <int First, int D, int Point>
  static constexpr std::array<double, lanes> selector = [] {
    std::array<double, lanes> ones{};
    for (int lane = 0; lane < lanes; ++lane) ones[lane] = point_of(First + lane, D) == Point ? 1 : 0;
    return ones;
  }();

  /// The factor along D of each term in a vector. Products with 0 and 1 are exact, and need no shuffles.
  template <int First, int D>
  [[gnu::always_inline]] static V spread(const V (&shape)[width]) {
    V result(0.0);
    bool is_first = true;
    unrolled<width>([&](auto point) __attribute__((always_inline)) {
      constexpr const auto& ones = selector<First, D, point>;
      constexpr auto used = std::count(ones.begin(), ones.end(), 1.0);
      if constexpr (used == lanes) {
        result = shape[point];
      } else if constexpr (used > 0) {
        const V pattern = load<V>(ones.data());
        result = is_first ? pattern * shape[point] : Kokkos::fma(pattern, shape[point], result);
        is_first = false;
      }
    });
    return result;
  }

  template <int Limbs>
  [[gnu::noinline]] void accumulate(const Factors& __restrict factors, int count) {
    double* __restrict pencils = pencils_;
    V rounders[Splitter::max_limbs];
    for (int limb = 0; limb < Limbs; ++limb) rounders[limb] = V(splitter_.rounder(limb));
    for (int n = 0; n < count; ++n) {
      V shape[Dim][width];
      unrolled<Dim * width>([&](auto k) __attribute__((always_inline)) {
        shape[k / width][k % width] = V(factors.shape[k / width][k % width][n]);
      });
      double* sums = pencils + factors.start[n];
      double* apart = pencils + (packed_length - packed_terms) + factors.start[n] / packed_rows;
      unrolled<(terms + lanes - 1) / lanes>([&](auto vector) __attribute__((always_inline)) {
        constexpr int first = vector * lanes;
        V term = spread<first, Dim - 1>(shape[Dim - 1]);
        if constexpr (Dim > 2) term = term * spread<first, 1>(shape[1]);
        if constexpr (Dim > 1) term = term * spread<first, 0>(shape[0]);
        Splitter::add<Limbs>((first < packed_terms ? sums : apart) + first, limb_stride, term, rounders);
      });
    }
  }

  /// Adds one limb's pencils up into points, and clears them.
  [[gnu::noinline]] static void collect(double* __restrict pencils, double* __restrict points) {
    for (int z = 0; z < extent(2); ++z) {
      for (int y = 0; y < extent(1); ++y) {
        double line[extent(0)] = {};
        for (int c = std::max(0, z + 1 - starts(2)); c <= std::min(z, Dim > 2 ? Order : 0); ++c) {
          for (int b = std::max(0, y + 1 - starts(1)); b <= std::min(y, Dim > 1 ? Order : 0); ++b) {
            const int pencil = ((z - c) * starts(1) + y - b) * pencil_length;
            if (c * width + b == packed_rows) {
              for (int x = 0; x < extent(0); ++x) line[x] += pencils[packed_length + pencil / packed_rows + x];
              continue;
            }
            const double* row = pencils + pencil + c * width + b;
            for (int a = 0; a < (shares_x ? 1 : width); ++a) {
              constexpr int length = shares_x ? extent(0) : starts(0);
              SAMESUM_UNROLL
              for (int x = 0; x < length; ++x) line[x + a] += row[x * x_stride + a * rows];
            }
          }
        }
        std::copy_n(line, extent(0), points + (z * extent(1) + y) * extent(0));
      }
      if (z >= Order) std::fill_n(pencils + (z - Order) * starts(1) * pencil_length, starts(1) * pencil_length, 0.0);
    }
    if (Dim < 3) std::fill_n(pencils, starts(1) * pencil_length, 0.0);
    std::fill_n(pencils + packed_length, apart_length, 0.0);
  }

  template <int Limbs>
  void flush() const {
    const double* points = owner_.points_.data();
    [[maybe_unused]] const Splitter splitter = splitter_;
    owner_.writer_->add_sums(
        {origin_, {{extent(0), extent(1), extent(2)}}}, component_, [=](int n) __attribute__((always_inline)) {
          if constexpr (Limbs == 1) {
            return points[n];
          } else {
            return splitter.joined<Limbs>(points + n, point_count);
          }
        });
  }

  BucketSummer& owner_;
  const Target& target_;
  const Bucket& bucket_;
  int component_;
  unsigned nodal_;
  Splitter splitter_;
  Point origin_;
  double* pencils_;
};

void BucketSummer::add_particle(const Located& located, double weight, int component, std::int64_t particle) const {
  const SplineTermList terms(dimensions_, order_, weight, located, writer_->target().rules[component].nodal);
  for (int n = 0; n < terms.count; ++n)
    writer_->add_term(terms.entries[n].point, component, terms.entries[n].term, particle);
}

/// The pencils of a wide stencil do not all fit the fastest cache, so its particles are taken row by row.
const Bucket& BucketSummer::by_row(const Bucket& bucket) {
  constexpr int side = 1 << block_shift(3, 0);
  const int columns = dimensions_ + writer_->target().components;
  std::array<int, side * side + 1> place{};
  rows_.resize(max_bucket_particles);
  for (std::size_t s = 0; s < bucket.sheets.size(); ++s) {
    const double* __restrict sheet = bucket.sheets[s];
    int* __restrict rows = &rows_[s * sheet_length];
    for (int n = 0; n < sheet_length; ++n)
      rows[n] = (static_cast<int>(sheet[2 * sheet_length + n]) & (side - 1)) * side +
                (static_cast<int>(sheet[sheet_length + n]) & (side - 1));
  }
  int changes = 0;
  for (int n = 1; n < bucket.count; ++n) changes += rows_[n] != rows_[n - 1] ? 1 : 0;
  if (changes < bucket.count / 4) return bucket;

  for (int n = 0; n < bucket.count; ++n) ++place[rows_[n] + 1];
  std::partial_sum(place.begin(), place.end(), place.begin());
  const int sheet_size = columns * sheet_length;
  sorted_values_.resize(std::max(sorted_values_.size(), bucket.sheets.size() * sheet_size));
  for (unsigned n = 0; n < static_cast<unsigned>(bucket.count); ++n) {
    const unsigned to = place[rows_[n]]++;
    const double* source = bucket.sheets[n / sheet_length] + n % sheet_length;
    double* target = &sorted_values_[to / sheet_length * sheet_size + to % sheet_length];
    for (int at = 0; at < sheet_size; at += sheet_length) target[at] = source[at];
  }
  sorted_.slot = bucket.slot;
  sorted_.count = bucket.count;
  sorted_.sheets.clear();
  for (std::size_t s = 0; s < bucket.sheets.size(); ++s) sorted_.sheets.push_back(&sorted_values_[s * sheet_size]);
  return sorted_;
}

void BucketSummer::add_bucket(const Bucket& given) {
  const bool pays_for_a_window = given.count * power(order_ + 1, dimensions_) > 300 + 200 * order_;
  const Bucket& bucket = dimensions_ == 3 && order_ >= 3 && pays_for_a_window ? by_row(given) : given;
  for (int component = 0; component < writer_->target().components; ++component) {
    if (pays_for_a_window) {
      with_shape(dimensions_, order_,
                 [&]<int Dim, int Order>() { Window<Dim, Order>(*this, bucket, component).add_bucket(); });
      continue;
    }
    for (int n = 0; n < bucket.count; ++n) {
      const double* sheet = bucket.sheets[n / sheet_length];
      add_particle(locate(sheet, n % sheet_length, dimensions_),
                   sheet[(dimensions_ + component) * sheet_length + n % sheet_length], component, -1);
    }
  }
}

}  // namespace SameSum::Impl

#endif
