// FIXME_NVCC: its device pass would compile these host-only loops, slowly and with warnings.
#ifndef __CUDA_ARCH__

#include "SameSum/particles/HostBucket.hpp"

#include <cmath>
#include <utility>

#include "SameSum/exact/SplitSum.hpp"
#include "SameSum/particles/HostSplineSource.hpp"

namespace SameSum::Impl {
namespace {

static_assert(max_bucket_particles <= Splitter::max_terms);

template <int Count, class Body>
[[gnu::always_inline]] inline void unrolled(const Body& body) {
  [&]<int... N>(std::integer_sequence<int, N...>) __attribute__((always_inline)) { (body(std::integral_constant<int, N>{}), ...); }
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
    located.fraction[d] = u - std::floor(u);
  }
  return located;
}

/// Enough limbs for the spread of the weights, and for all but the rarest of a spline's small values.
Splitter splitter_for(const Bucket& bucket, int column, int dimensions, int order) {
  int top = 0;
  int sum = 0;
  int count = 0;
  for (std::size_t s = 0; s < bucket.sheets.size(); ++s) {
    const double* weights = bucket.sheets[s] + column * sheet_length;
    for (int n = 0, end = particles_in(bucket, s); n < end; ++n) {
      const int exponent = Parts<double>(weights[n]).biased_exponent();
      const int ordinary = exponent < Format<double>::special_exponent ? exponent : 0;
      top = std::max(top, ordinary);
      sum += ordinary;
      count += ordinary > 0 ? 1 : 0;
    }
  }
  const int depth = 2 * (top - sum / std::max(count, 1)) + 7 * order * dimensions;
  int limbs = 2;
  while (limbs < Splitter::max_limbs && Splitter::depth_of(limbs) < depth) ++limbs;
  return {top + 1, limbs};
}

}  // namespace

template <class Sum>
void BucketSummer::add_sum(const Point& point, int component, const Sum& sum, std::int64_t particle) const {
  if (is_nothing(sum)) return;
  const auto address = job_->target.address_of(point, component, particle);
  if (address.offset < 0) return;
  const BlockLock lock(locks_, job_->target, address.account);
  job_->target.add_at(address, sum, Access::Exclusive);
}

/// Sums for one component of one block. They are kept in pencils along x, one for each (y, z) at which a stencil can
/// start, and a pencil has a sum for each of the stencil's rows. So a particle's terms are adjacent in memory.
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
  static constexpr int pencil_length = extent(0) * rows;
  // The padding keeps the limbs of a point out of each other's cache sets.
  static constexpr std::size_t limb_stride = (starts(1) * starts(2) * pencil_length + lanes + 511) / 512 * 512 + 136;
  static constexpr std::size_t point_count = std::size_t{extent(0)} * extent(1) * extent(2);

  Window(BucketSummer& owner, const Bucket& bucket, int component)
      : owner_(owner),
        target_(owner.job_->target),
        bucket_(bucket),
        component_(component),
        nodal_(target_.rules[component].nodal),
        splitter_(splitter_for(bucket, Dim + component, Dim, Order)),
        origin_(target_.blocks.corners[bucket.slot]) {
    for (int d = 0; d < Dim; ++d) origin_[d] -= spline_reach_below(Order, is_nodal(d));
    constexpr std::size_t line = 64;
    owner.pencils_.resize(std::max(owner.pencils_.size(), Splitter::max_limbs * limb_stride + line));
    owner.points_.resize(std::max(owner.points_.size(), Splitter::max_limbs * point_count));
    pencils_ = owner.pencils_.data() + (line - reinterpret_cast<std::uintptr_t>(owner.pencils_.data()) % line) / sizeof(double);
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
    alignas(64) int start[sheet_length];
  };

  [[nodiscard]] bool is_nodal(int d) const { return ((nodal_ >> d) & 1U) != 0; }

  template <int Limbs>
  void sum() {
    Factors factors;
    for (std::size_t s = 0; s < bucket_.sheets.size(); ++s) {
      const int count = particles_in(bucket_, s);
      prepare(bucket_.sheets[s], count, factors);
      accumulate<Limbs>(factors, count);
    }
    for (int limb = 0; limb < Limbs; ++limb) collect(pencils_ + limb * limb_stride, owner_.points_.data() + limb * point_count);
    flush<Limbs>();
  }

  /// A particle with a term that the limbs cannot hold is added term by term, and counts as zero here.
  [[gnu::noinline]] void prepare(const double* __restrict sheet, int count, Factors& __restrict factors) {
    const double* weights = sheet + (Dim + component_) * sheet_length;
    alignas(64) double least[sheet_length];
    for (int n = 0; n < count; ++n) {
      least[n] = std::abs(weights[n]);
      factors.start[n] = 0;
    }
    for (int d = Dim - 1; d >= 0; --d) {
      const int stride = d == 0 ? rows : d == 1 ? pencil_length : pencil_length * starts(1);
      const int origin = origin_[d];
      const bool nodal = is_nodal(d);
      for (int n = 0; n < count; ++n) {
        const double u = sheet[d * sheet_length + n];
        const int cell = static_cast<int>(u);  // it is not negative
        const auto stencil = stencil_of<Order, double>(u - cell, nodal);
        factors.start[n] += (cell + stencil.first - origin) * stride;
        double smallest = 1;
        unrolled<width>([&](auto point) __attribute__((always_inline)) {
          const double shape = factors.shape[d][point][n] = spline_weight<Order>(stencil.phase, point);
          const double nonzero = shape != 0 ? shape : 1;
          smallest = nonzero < smallest ? nonzero : smallest;
        });
        least[n] *= smallest;
      }
    }
    const double floor = splitter_.floor();
    const double ceiling = splitter_.ceiling();
    const auto fits = [&](int n) { return (weights[n] == 0) | ((least[n] >= floor) & (std::abs(weights[n]) < ceiling)); };
    std::int64_t misfits = 0;
    for (int n = 0; n < count; ++n) {
      misfits += fits(n) ? 0 : 1;
      for (int point = 0; point < width; ++point) factors.shape[Dim - 1][point][n] *= weights[n];
    }
    for (int n = 0; n < count && misfits > 0 && !target_.is_plain; ++n) {
      if (fits(n)) continue;
      owner_.add_particle(locate(sheet, n, Dim), weights[n], component_, -1);
      for (int point = 0; point < width; ++point) factors.shape[Dim - 1][point][n] = 0;
    }
  }

  /// Which of the stencil's points along `d` a term has, or -1 in the padding of the last vector.
  static constexpr int point_of(int term, int d) {
    return d == 0 ? (term < terms ? term / rows : -1) : d == 1 ? term % width : term / width % width;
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
      unrolled<Dim * width>([&](auto k) __attribute__((always_inline)) { shape[k / width][k % width] = V(factors.shape[k / width][k % width][n]); });
      double* sums = pencils + factors.start[n];
      unrolled<(terms + lanes - 1) / lanes>([&](auto vector) __attribute__((always_inline)) {
        constexpr int first = vector * lanes;
        V term = spread<first, Dim - 1>(shape[Dim - 1]);
        if constexpr (Dim > 2) term = term * spread<first, 1>(shape[1]);
        if constexpr (Dim > 1) term = term * spread<first, 0>(shape[0]);
        Splitter::add<Limbs>(sums + first, limb_stride, term, rounders);
      });
    }
  }

  /// Adds one limb's pencils up into points, and clears them.
  [[gnu::noinline]] static void collect(double* __restrict pencils, double* __restrict points) {
    std::fill_n(points, point_count, 0.0);
    for (int z = 0; z < starts(2); ++z) {
      for (int y = 0; y < starts(1); ++y) {
        double* pencil = pencils + (z * starts(1) + y) * pencil_length;
        for (int row = 0; row < rows; ++row) {
          double* line = points + ((z + row / width) * extent(1) + y + row % width) * extent(0);
          for (int x = 0; x < extent(0); ++x) line[x] += pencil[x * rows + row];
        }
        std::fill_n(pencil, pencil_length, 0.0);
      }
    }
  }

  /// Goes block by block, so that most parts need one look-up and one lock.
  template <int Limbs>
  void flush() const {
    const Span all{origin_, {{extent(0), extent(1), extent(2)}}};
    const Point& corner = target_.blocks.corners[bucket_.slot];
    const auto sum_at = [&](const Point& point) {
      const double* sums = owner_.points_.data() + all.index_of(point);
      if constexpr (Limbs == 1) {
        return *sums;
      } else {
        return splitter_.joined<Limbs>(sums, point_count);
      }
    };
    for (int number = 0; number < power(3, Dim); ++number) {
      Span part = all;
      for (int d = 0; d < Dim; ++d) {
        const std::array<int, 4> cuts{all.lo[d], corner[d], corner[d] + cells(d), all.lo[d] + all.extent[d]};
        const int third = number / power(3, d) % 3;
        part.lo[d] = cuts[third];
        part.extent[d] = cuts[third + 1] - cuts[third];
      }
      if (part.points() > 0) owner_.add_part(part, component_, sum_at);
    }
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

template <class SumAt>
void BucketSummer::add_part(const Span& part, int component, const SumAt& sum_at) const {
  const Target& target = job_->target;
  Point last = part.lo;
  for (int d = 0; d < 3; ++d) last[d] += part.extent[d] - 1;
  const Landing low = target.fold(part.lo, target.rules[component]);
  const Landing high = target.fold(last, target.rules[component]);
  const int slot = low.fate == Landing::Kept ? target.blocks.slot_of(low.point) : -1;
  bool is_one_piece = slot >= 0 && high.fate == Landing::Kept && !low.is_negated &&
                      target.blocks.span_of(slot).holds(high.point) && !(target.has_holes && target.blocks.marks_of[slot] >= 0);
  for (int d = 0; d < 3; ++d) is_one_piece = is_one_piece && high.point[d] - low.point[d] == part.extent[d] - 1;
  if (!is_one_piece) return for_each_point_in(part, [&](const Point& point) { add_sum(point, component, sum_at(point), -1); });

  const Span block = target.blocks.span_of(slot);
  const int shift = block.index_of(low.point) - block.index_of(part.lo);
  const std::uint32_t account = target.account(slot, component);
  const BlockLock lock(locks_, target, account);
  for_each_point_in(part, [&](const Point& point) {
    const auto sum = sum_at(point);
    if (!is_nothing(sum)) target.add_at({account, block.index_of(point) + shift, false, false, false}, sum, Access::Exclusive);
  });
}

void BucketSummer::start(const Job& job, int dimensions, int order, std::atomic<bool>* locks) {
  job_ = &job;
  dimensions_ = dimensions;
  order_ = order;
  locks_ = locks;
}

void BucketSummer::add_particle(const Located& located, double weight, int component, std::int64_t particle) const {
  const SplineTermList terms(dimensions_, order_, weight, located, job_->target.rules[component].nodal);
  for (int n = 0; n < terms.count; ++n) add_sum(terms.entries[n].point, component, terms.entries[n].term, particle);
}

void BucketSummer::add_bucket(const Bucket& bucket) {
  const bool pays_for_a_window = bucket.count * power(order_ + 1, dimensions_) > 400;
  for (int component = 0; component < job_->target.components; ++component) {
    if (pays_for_a_window) {
      with_shape(dimensions_, order_, [&]<int Dim, int Order>() { Window<Dim, Order>(*this, bucket, component).add_bucket(); });
      continue;
    }
    for (int n = 0; n < bucket.count; ++n) {
      const double* sheet = bucket.sheets[n / sheet_length];
      add_particle(locate(sheet, n % sheet_length, dimensions_), sheet[(dimensions_ + component) * sheet_length + n % sheet_length], component, -1);
    }
  }
}

}  // namespace SameSum::Impl

#endif
