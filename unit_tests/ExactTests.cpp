#include <SameSum/exact/LongSum.hpp>
#include <SameSum/exact/ScratchWindow.hpp>
#include <SameSum/particles/SplineSource.hpp>
#include <limits>
#include <numeric>

#include "support/Checks.hpp"
#include "support/PlainDeposit.hpp"

namespace Tests {
namespace {

using SameSum::Impl::LongSum;
using Limits = std::numeric_limits<double>;

template <class T>
void expect_exact(const std::vector<double>& terms, T old) {
  LongSum sum;
  for (const double term : terms) sum.add_term(term);
  EXPECT_TRUE(same_bits(sum.rounded(old), exact_sum(terms, old))) << ::testing::PrintToString(terms) << " + " << old;
}

/// Few set bits at any exponent, which makes ties, long carries and cancellation common.
double sparse_number(Random& random, int centre, int spread) {
  const double size = std::array{1.0, 1.5, 2 - 0x1p-52, 1 + 0x1p-52, 1 + random.uniform()}[random.between(0, 4)];
  return std::ldexp(random.between(0, 1) == 0 ? size : -size, std::min(centre + random.between(-spread, spread), 1023));
}

TEST(LongSum, MatchesMpfrOverTheWholeRange) {
  Random random(1);
  for (int trial = 0; trial < 40000 && !HasFailure(); ++trial) {
    const int centre = trial % 2 == 0 ? random.between(-1100, 1030) : random.between(-160, 130);
    const int spread = std::array{1, 30, 70, 140, 2000}[trial % 5];
    std::vector<double> terms(random.between(0, 7));
    for (double& term : terms) term = sparse_number(random, centre, spread);
    if (trial % 3 == 0 && !terms.empty()) terms.push_back(-terms.front());
    const double old = trial % 7 == 0 ? -0.0 : sparse_number(random, centre, spread);
    expect_exact(terms, old);
    expect_exact(terms, std::abs(old) < 1e38 ? static_cast<float>(old) : 0.0F);
  }
}

TEST(LongSum, BreaksTiesByTheSmallestTerm) {
  for (int exponent = -960; exponent < 1000; ++exponent)
    for (const double odd : {0.0, 0x1p-52})
      for (const double nudge : {-Limits::denorm_min(), 0.0, Limits::denorm_min()})
        for (const double sign : {-1.0, 1.0})
          expect_exact({sign * std::ldexp(1 + odd, exponent), sign * std::ldexp(0x1p-53, exponent), nudge}, 0.0);
}

TEST(LongSum, FollowsIeeeAtTheEdges) {
  const std::vector<double> edges{0.0,
                                  -0.0,
                                  1.0,
                                  Limits::max(),
                                  -Limits::max(),
                                  0x1p970,
                                  Limits::denorm_min(),
                                  -Limits::min(),
                                  Limits::infinity(),
                                  -Limits::infinity(),
                                  -Limits::quiet_NaN()};
  for (const double a : edges)
    for (const double b : edges)
      for (const double old : edges) expect_exact({a, b, a}, old);
}

TEST(LongSum, APlainSumFailsTheSameCheck) {
  const std::vector<double> terms{1e16, 1, -1e16};
  EXPECT_EQ(exact_sum<double>(terms), 1);
  EXPECT_NE(std::accumulate(terms.begin(), terms.end(), 0.0), 1);
  expect_exact(terms, 0.0);
}

template <class Window>
void expect_window_is_exact(int most_terms) {
  Random random(2);
  std::vector<std::uint32_t> words(60);
  for (int trial = 0; trial < 200; ++trial) {
    const int top = trial < 4 ? 1023 : random.between(-860, 1023);
    const Window window(words.data(), top + 1023 + 1);
    window.clear(SameSum::Impl::SoloTeam{}, 1);
    EXPECT_FALSE(window.holds(std::ldexp(1, top + 1)) || window.holds(std::ldexp(1.99, top - Window::binades)));
    LongSum sum;
    // The most terms, all of the largest size, test the headroom.
    for (int n = 0; n < (trial < 2 ? most_terms : 500); ++n) {
      const double term = trial < 2 ? std::ldexp((2 - 0x1p-52) * (1 - 2 * trial), top)
                                    : sparse_number(random, top - random.between(0, Window::binades - 1), 0);
      EXPECT_TRUE(window.holds(term));
      window.add(0, term);
      sum.add_term(-term);
    }
    sum.add(window.sum_at(0));
    EXPECT_EQ(sum.rounded<double>(), 0) << trial;
  }
}

TEST(ScratchWindow, KeepsEveryBitUpToItsHeadroom) {
  expect_window_is_exact<SameSum::Impl::ScratchWindow<60, 3, 13>>(1 << 13);
  expect_window_is_exact<SameSum::Impl::ScratchWindow<60, 4, 13>>(1 << 13);
  expect_window_is_exact<SameSum::Impl::ScratchWindow<60, 5, 22>>(1 << 22);
}

long double b_spline(int order, long double x) {
  if (order == 0) return x >= -0.5L && x < 0.5L ? 1 : 0;
  const long double half = (order + 1) / 2.0L;
  return ((half + x) * b_spline(order - 1, x + 0.5L) + (half - x) * b_spline(order - 1, x - 0.5L)) / order;
}

TEST(Splines, TheDocumentedFormulasAreBSplines) {
  Random random(3);
  for (int order = 0; order <= 4; ++order) {
    for (int trial = 0; trial < 200; ++trial) {
      const double phase = random.uniform();
      const auto weights = plain_spline_weights(order, phase);
      for (int n = 0; n <= order; ++n)
        EXPECT_NEAR(weights[n], static_cast<double>(b_spline(order, phase + (order - 1) / 2.0L - n)), 4e-16);
    }
  }
}

/// Collects the terms of a stencil around cell 2 of a cube of 8.
struct Cube {
  double terms[512] = {};

  static KOKKOS_FUNCTION bool takes_all(double /*unused*/, double /*unused*/) { return true; }
  static KOKKOS_FUNCTION int index_along(int d, int coordinate) { return coordinate << (3 * d); }
  static KOKKOS_FUNCTION unsigned turn_to_banks(int /*unused*/, int /*unused*/) { return 0; }
  KOKKOS_FUNCTION void add_at(unsigned index, double term) { terms[index] += term; }
  KOKKOS_FUNCTION void add(const SameSum::Impl::Point& point, double term) {
    add_at(point[0] + 8 * point[1] + 64 * point[2], term);
  }
};

template <int Order>
void expect_any_rotation_gives_the_same_terms() {
  Random random(Order);
  for (int thread = 0; thread < 256; ++thread) {
    const SameSum::Impl::Located located{{{2, 2, 2}},
                                         {2 + random.uniform(), 2 + random.uniform(), 2 + random.uniform()}};
    SameSum::Impl::Stagger staggers[3];
    for (int d = 0; d < 3; ++d) staggers[d] = SameSum::Impl::Stagger::of(Order, ((thread >> d) & 1) != 0);
    Cube rolled;
    Cube unrolled;
    SameSum::Impl::SplineTerms<3, Order>::some(0.3, located, thread % 8, 0, 1, rolled);
    SameSum::Impl::SplineTerms<3, Order>::all(0.3, located, staggers, thread, unrolled);
    EXPECT_TRUE(
        same_bits(std::vector(unrolled.terms, unrolled.terms + 512), std::vector(rolled.terms, rolled.terms + 512)));
  }
}

TEST(Splines, TheDeviceLoopGivesTheSameTermsOnEveryThread) {
  expect_any_rotation_gives_the_same_terms<0>();
  expect_any_rotation_gives_the_same_terms<1>();
  expect_any_rotation_gives_the_same_terms<2>();
  expect_any_rotation_gives_the_same_terms<3>();
  expect_any_rotation_gives_the_same_terms<4>();
}

}  // namespace
}  // namespace Tests
