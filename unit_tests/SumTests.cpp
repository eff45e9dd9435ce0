// sum and dot, against MPFR.
#include <cfenv>
#include <limits>

#include "common/Runtime.hpp"
#include "support/Checks.hpp"
#include "support/ExactSum.hpp"
#include "support/HostBoxes.hpp"
#include "support/TestMesh.hpp"

namespace Tests {

struct Moments {
  float mass;
  float momentum[2];
};

}  // namespace Tests

template <>
struct SameSum::Decomposer<Tests::Moments> {
  using part_type = float;
  static constexpr int parts = 3;
  static KOKKOS_FUNCTION float part(const Tests::Moments& value, int n) {
    return n == 0 ? value.mass : value.momentum[n - 1];
  }
  static KOKKOS_FUNCTION Tests::Moments compose(const float* all) { return {all[0], {all[1], all[2]}}; }
};

namespace Tests {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

template <class T>
T on_host(const Kokkos::View<T>& result) {
  return to_host(Kokkos::View<T*>(result.data(), 1))[0];
}

/// An uneven share, which is empty on some ranks.
template <class T>
Kokkos::View<T*> share_of(const std::vector<T>& values) {
  const auto start = [&](std::int64_t rank) {
    return values.begin() +
           std::ssize(values) * (rank * rank / 2) / std::max(1, Examples::world_size() * Examples::world_size() / 2);
  };
  const bool is_last = Examples::world_rank() + 1 == Examples::world_size();
  return to_device(
      std::vector<T>(start(Examples::world_rank()), is_last ? values.end() : start(Examples::world_rank() + 1)));
}

template <class T>
void expect_sum(const std::vector<T>& values, const T& expected) {
  const auto view = to_device(values);
  const Kokkos::View<T> result("result");
  EXPECT_TRUE(same_bits(SameSum::sum(Exec(), view), expected)) << values.size();
  EXPECT_TRUE(same_bits(SameSum::accumulate(Exec(), view).value(), expected));
  EXPECT_TRUE(same_bits(SameSum::sum(Exec(), MPI_COMM_WORLD, share_of(values)), expected));
  SameSum::sum(Exec(), view, result);
  EXPECT_TRUE(same_bits(on_host(result), expected)) << values.size();
}

template <class T>
void expect_exact_sum(const std::vector<T>& values) {
  expect_sum(values, exact_sum<T>({values.begin(), values.end()}));
}

template <class T>
void expect_dot(const std::vector<T>& a, const std::vector<T>& b, const T& expected) {
  const Kokkos::View<T> result("result");
  EXPECT_TRUE(same_bits(SameSum::dot(Exec(), MPI_COMM_WORLD, share_of(a), share_of(b)), expected)) << a.size();
  SameSum::dot(Exec(), to_device(a), to_device(b), result);
  EXPECT_TRUE(same_bits(on_host(result), expected)) << a.size();
}

template <class T>
void expect_exact_dot(const std::vector<T>& a, const std::vector<T>& b) {
  expect_dot(a, b, exact_dot<T>({a.begin(), a.end()}, {b.begin(), b.end()}));
}

TEST(Sum, IsExactAtEveryLengthAndSpread) {
  Random random(1);
  for (const int count : {0, 1, 2, 31, 255, 256, 257, 513, 2049, 70001}) {
    for (const int spread : {0, 10, 100, 1023}) {
      expect_exact_sum(rough_values<double>(random, count, spread));
      expect_exact_sum(rough_values<float>(random, count, std::min(spread, 127)));
    }
  }
}

TEST(Sum, KeepsWhatIsLeftWhenAllElseCancels) {
  Random random(2);
  for (const double rest : {0.0, 0x1p-1074, -0x1.8p-1060, 1.0}) {
    std::vector<double> values{rest};
    for (int n = 0; n < 20000; ++n) values.push_back(std::ldexp(random.rough(3), n / 10 - 1030));
    for (int n = 20000; n > 0; --n) values.push_back(-values[n]);
    expect_sum(values, rest);
    double plain = 0;
    for (const double value : values) plain += value;
    EXPECT_NE(plain, rest);
  }
}

TEST(Sum, FollowsTheRulesAtTheEdges) {
  constexpr double most = std::numeric_limits<double>::max();
  const std::vector<std::vector<double>> cases{{-0.0, -0.0},
                                               {1e300},
                                               {1, infinity},
                                               {-infinity, most, most},
                                               {infinity, -infinity},
                                               {1, -std::numeric_limits<double>::quiet_NaN()},
                                               {most, most, -most},
                                               {most, 0x1p970},
                                               {most, 0x1p970, -0x1p-1074},
                                               {1, 0x1p-53},
                                               {1, 0x1p-53, 0x1p-1074},
                                               {-1, 0x1p-54, 0x1p-900}};
  for (const auto& values : cases) expect_exact_sum(values);
  expect_exact_sum<float>({1, 0x1p-24F, 0x1p-149F});
}

TEST(Sum, TakesSubrangesThatStartAnywhere) {
  Random random(3);
  const auto values = rough_values<float>(random, 3000, 20);
  const auto view = to_device(values);
  for (int first = 0; first < 9; ++first)
    EXPECT_TRUE(same_bits(SameSum::sum(Exec(), Kokkos::subview(view, std::pair(first, 2990 + first / 2))),
                          exact_sum<float>({values.begin() + first, values.begin() + 2990 + first / 2})));
}

TEST(Sum, TakesViewsOfAnyRankAndStrides) {
  Random random(4);
  const auto values = rough_values<double>(random, 60000, 20);
  const auto memory = to_device(values);
  using Strided = Kokkos::View<const double*****, Kokkos::LayoutStride>;
  for (int trial = 0; trial < 40; ++trial) {
    std::array<std::size_t, 5> extent{};
    std::array<std::size_t, 5> stride[2] = {};
    for (auto& each : extent) each = random.between(trial == 0 ? 0 : 1, trial % 4 == 0 ? 2 : 5);
    if (trial % 4 == 0) extent[trial % 5] = random.between(600, 1400);
    for (auto& strides : stride) {
      std::array order{0, 1, 2, 3, 4};
      random.shuffle(order.begin(), order.end());
      std::size_t next = trial % 8 == 1 ? 2 : 1;
      for (const int axis : order)
        next = (strides[axis] = next) * extent[axis] + (trial % 3 == 0 ? 0 : random.between(0, 1));
    }
    std::vector<double> seen[2];
    Strided views[2];
    for (int side = 0; side < 2; ++side) {
      const auto& s = stride[side];
      views[side] = Strided(memory.data() + side, Kokkos::LayoutStride(extent[0], s[0], extent[1], s[1], extent[2],
                                                                       s[2], extent[3], s[3], extent[4], s[4]));
      for (std::size_t n = 0; n < views[side].size(); ++n) {
        std::size_t place = side;
        for (std::size_t axis = 0, rest = n; axis < 5; rest /= extent[axis++]) place += rest % extent[axis] * s[axis];
        seen[side].push_back(values.at(place));
      }
    }
    EXPECT_TRUE(same_bits(SameSum::sum(Exec(), views[0]), exact_sum<double>(seen[0]))) << trial;
    EXPECT_TRUE(same_bits(SameSum::dot(Exec(), views[0], views[1]), exact_dot<double>(seen[0], seen[1]))) << trial;
  }
}

TEST(Sum, TakesComplexNumbersAndStructs) {
  Random random(5);
  std::vector<double> columns[4];
  for (auto& column : columns)
    for (const float value : rough_values<float>(random, 3000, 30)) column.push_back(value);
  std::vector<Kokkos::complex<double>> a;
  std::vector<Kokkos::complex<double>> b;
  std::vector<Moments> moments;
  std::vector<double> left;
  std::vector<double> right[2];
  for (int n = 0; n < 3000; ++n) {
    const auto at = [&](int column) { return static_cast<float>(columns[column][n]); };
    a.emplace_back(at(0), at(1));
    b.emplace_back(at(2), at(3));
    moments.push_back({at(0), {at(1), at(2)}});
    left.insert(left.end(), {at(0), at(1)});
    right[0].insert(right[0].end(), {at(2), at(3)});
    right[1].insert(right[1].end(), {at(3), -at(2)});
  }
  expect_sum(a, {exact_sum<double>(columns[0]), exact_sum<double>(columns[1])});
  expect_dot(a, b, {exact_dot<double>(left, right[0]), exact_dot<double>(left, right[1])});
  const Moments total = SameSum::sum(Exec(), to_device(moments));
  EXPECT_TRUE(
      same_bits<float>({total.mass, total.momentum[0], total.momentum[1]},
                       {exact_sum<float>(columns[0]), exact_sum<float>(columns[1]), exact_sum<float>(columns[2])}));
}

/// T has 16 bits, of which `fraction_bits` are the fraction's.
template <class T>
void expect_exact_halves(int fraction_bits) {
  const int bias = (1 << (14 - fraction_bits)) - 1;
  const auto decoded = [&](std::uint16_t bits) {
    const int exponent = (bits & 0x7fff) >> fraction_bits;
    const int significand = bits % (1 << fraction_bits) + (exponent > 0 ? 1 << fraction_bits : 0);
    const double size =
        exponent > 2 * bias ? infinity : std::ldexp(significand, std::max(exponent, 1) - bias - fraction_bits);
    return bits >= 0x8000 ? -size : size;
  };
  Random random(fraction_bits);
  for (int trial = 0; trial < 60; ++trial) {
    const int top = random.between(1, ((2 * bias + 1) << fraction_bits) - 1);
    std::vector<std::uint16_t> bits(random.between(1, trial % 2 == 0 ? 4 : 3000));
    std::vector<double> values;
    values.reserve(bits.size());
    for (auto& each : bits) values.push_back(decoded(each = random.between(0, top) + 0x8000 * random.between(0, 1)));
    if (trial == 0) values[0] = decoded(bits[0] = (2 * bias + 1) << fraction_bits);
    const auto memory = to_device(bits);
    const Kokkos::View<T*> view(reinterpret_cast<T*>(memory.data()), bits.size());
    const auto decode = [&](const T& value) { return decoded(SameSum::Decomposer<T>::part(value, 0).bits); };
    EXPECT_TRUE(same_bits(decode(SameSum::sum(Exec(), view)),
                          exact_dot_in(values, std::vector(values.size(), 1.0), fraction_bits, bias)));
    EXPECT_TRUE(same_bits(decode(SameSum::dot(Exec(), view, view)), exact_dot_in(values, values, fraction_bits, bias)));
  }
}

template <class Native, class Bits>
using NativeOr = std::conditional_t<sizeof(Native) == 2, Native, Bits>;

TEST(Sum, IsExactForHalves) { expect_exact_halves<NativeOr<Kokkos::Experimental::half_t, SameSum::Half>>(10); }
TEST(Sum, IsExactForBFloats) { expect_exact_halves<NativeOr<Kokkos::Experimental::bhalf_t, SameSum::BFloat16>>(7); }

TEST(Dot, SumsTheExactProducts) {
  Random random(6);
  for (const int count : {0, 1, 130, 20001}) {
    for (const int spread : {0, 100, 505}) {
      expect_exact_dot(rough_values<double>(random, count, spread), rough_values<double>(random, count, spread));
      expect_exact_dot(rough_values<float>(random, count, spread / 8), rough_values<float>(random, count, spread / 8));
    }
  }
  expect_dot<double>({1 + 0x1p-30, -1}, {1 - 0x1p-30, 1}, -0x1p-60);
}

TEST(Dot, KeepsProductsThatOverflowOrUnderflow) {
  expect_dot<double>({1e300, 3, 1e300}, {1e300, 0.5, -1e300}, 1.5);
  expect_dot<double>({0x1p-1074, 0x1p-1074}, {0.5, 0x1p-1074}, 0x1p-1074);
  expect_dot<double>({1, 0x1p-53, 0x1p-1000}, {1, 1, 0x1p-1000}, 1 + 0x1p-52);
  expect_dot<double>({1e300}, {-1e300}, -infinity);
  expect_dot<double>({0, 1}, {infinity, 1}, std::numeric_limits<double>::quiet_NaN());
  Random random(7);
  for (const int scale : {-540, -520, -490}) {
    auto tiny = rough_values<double>(random, 1000, 10);
    for (double& value : tiny) value = std::ldexp(value, scale);
    expect_exact_dot(tiny, std::vector(tiny.rbegin(), tiny.rend()));
  }
}

struct Constant {
  double value;
  KOKKOS_FUNCTION double operator()(std::int64_t /*i*/) const { return value; }
};

struct CountCalls {
  Kokkos::View<int*> calls;
  KOKKOS_FUNCTION double operator()(std::int64_t i) const { return 0.1 * ++calls(i); }
};

TEST(Sum, CallsAFunctorOnceForEachIndex) {
  const CountCalls functor{Kokkos::View<int*>("calls", 5001)};
  EXPECT_EQ(SameSum::sum(Exec(), SameSum::Generated(5001, functor)), exact_sum<double>({0.1}, 0, 5001));
  EXPECT_EQ(to_host(functor.calls), std::vector(5001, 1));
  EXPECT_EQ(SameSum::dot(Exec(), SameSum::Generated(2, Constant{3}), to_device<double>({1, 4})), 15);
}

TEST(Sum, AHugeOneHasOverTwoToThe32Terms) {
  constexpr std::int64_t count = (std::int64_t{1} << 32) + 77;
  for (const double term : {2 - 0x1p-52, -0x1.fffffffffffffp990})
    EXPECT_EQ(SameSum::sum(Exec(), SameSum::Generated(count, Constant{term})), exact_sum<double>({term}, 0, count));
}

TEST(Sum, IgnoresTheHostsRoundingMode) {
  Random random(8);
  const auto values = rough_values<double>(random, 5000, 40);
  const double expected = exact_sum<double>(values);
  std::fesetround(FE_UPWARD);
  expect_sum(values, expected);
  std::fesetround(FE_TONEAREST);
}

TEST(Sum, RefusesBadInputOnEveryRank) {
  const auto three = to_device<double>({1, 2, 3});
  const auto other = to_device(std::vector<double>(Examples::world_rank() + 1 == Examples::world_size() ? 2 : 3));
  EXPECT_TRUE(refuses("dot: the two sides have the shapes (3) and (2)",
                      [&] { (void)SameSum::dot(Exec(), MPI_COMM_WORLD, three, other); }));
  EXPECT_TRUE(
      refuses("-1 values were asked for", [&] { (void)SameSum::sum(Exec(), SameSum::Generated(-1, Constant{1})); }));
  EXPECT_TRUE(refuses("MPI_COMM_NULL", [&] { (void)SameSum::sum(Exec(), MPI_COMM_NULL, three); }));
  EXPECT_TRUE(refuses("the result has no memory", [&] { SameSum::sum(Exec(), three, Kokkos::View<double>()); }));
  const Kokkos::View<double, Kokkos::HostSpace> result("result");
  SameSum::sum(Exec(), MPI_COMM_WORLD, three, result);
  EXPECT_EQ(result(), 6 * Examples::world_size());
}

}  // namespace
}  // namespace Tests
