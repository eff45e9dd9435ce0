#include <limits>

#include "common/Random.hpp"
#include "support/Checks.hpp"
#include "support/ExactSum.hpp"
#include "support/HostBoxes.hpp"

namespace Tests {
namespace {

template <class T, class Key>
struct Histogram {
  Histogram(int items, int bins, int spread) : old(bins), expected(bins) {
    Examples::Random random(items + bins);
    std::vector<std::vector<double>> terms(bins);
    for (int n = 0; n < items; ++n) {
      keys.push_back(static_cast<Key>(bins * std::pow(random.uniform(), 3)));
      values.push_back(n == 77 ? std::numeric_limits<T>::infinity() : static_cast<T>(random.rough(spread)));
      terms[keys.back()].push_back(values.back());
    }
    for (int bin = 0; bin < bins; ++bin) {
      old[bin] = static_cast<T>(bin % 2 == 0 ? -0.0 : random.rough());
      expected[bin] = exact_sum(terms[bin], old[bin]);
    }
  }

  /// `scatter(index, values, target)`
  template <class Scatter>
  std::vector<T> after(const Scatter& scatter) const {
    const auto target = to_device(old);
    scatter(to_device(keys), to_device(values), target);
    return to_host(target);
  }

  std::vector<Key> keys;
  std::vector<T> values;
  std::vector<T> old;
  std::vector<T> expected;
};

template <class T, class Key>
void expect_exact_in_every_form(int spread) {
  SameSum::ScatterWorkspace workspace;
  for (const auto& [items, bins] :
       {std::pair(0, 3), {1, 1}, {20000, 7}, {9000, 1920}, {30000, 1921}, {300, 20000}, {40000, 1}, {50000, 1100}}) {
    const Histogram<T, Key> histogram(items, bins, spread);
    SameSum::ScatterPlan plan(Exec(), to_device(histogram.keys), bins);
    EXPECT_TRUE(
        same_bits(histogram.after([&](auto... views) { SameSum::scatter_add(Exec(), views...); }), histogram.expected));
    EXPECT_TRUE(same_bits(histogram.after([&](auto... views) { SameSum::scatter_add(Exec(), workspace, views...); }),
                          histogram.expected));
    for (int use = 0; use < 2; ++use)
      EXPECT_TRUE(same_bits(histogram.after([&](auto, auto... views) { SameSum::scatter_add(Exec(), plan, views...); }),
                            histogram.expected));
  }
}

TEST(ScatterAdd, IsExactForDoubles) {
  expect_exact_in_every_form<double, int>(3);
  expect_exact_in_every_form<double, std::size_t>(1020);
}

TEST(ScatterAdd, IsExactForFloats) { expect_exact_in_every_form<float, unsigned>(120); }

TEST(ScatterAdd, IsExactWhenABinOutgrowsItsWindow) {
  // No sample sees the large values, so they lie at the top of a window's range.
  constexpr int items = 1 << 16;
  std::vector<double> values(items, 0x1.fffffffffffffp8);
  for (int n = 0; n < items; ++n)
    if (n % 512 <= 64) values[n] = 1;
  const auto target = to_device<double>({0});
  SameSum::scatter_add(Exec(), to_device(std::vector<int>(items)), to_device(values), target);
  EXPECT_EQ(to_host(target)[0], exact_sum(values, 0.0));
}

TEST(ScatterAdd, AtomicsAreCloseButFailTheSameCheck) {
  const Histogram<double, int> histogram(20000, 50, 1);
  const auto sums =
      histogram.after([&](auto... views) { SameSum::scatter_add(Exec(), views..., SameSum::ADD_ATOMIC); });
  EXPECT_FALSE(same_bits(sums, histogram.expected));
  for (std::size_t bin = 0; bin < sums.size(); ++bin)
    EXPECT_TRUE(sums[bin] == histogram.expected[bin] || std::abs(sums[bin] - histogram.expected[bin]) < 1e-9);
}

TEST(ScatterAdd, TakesComponentsAndStrides) {
  const auto values = to_device<float>({1, 10, 2, 20, 4, 40});
  const auto pairs = to_device<int>({1, -1, 0, -1, 1, -1});
  const auto target = to_device<double>({0.5, 0, 0, 0});
  using Rows = Kokkos::View<int**, Kokkos::LayoutRight>;
  SameSum::scatter_add(Exec(), Kokkos::subview(Rows(pairs.data(), 3, 2), Kokkos::ALL, 0),
                       Kokkos::View<const float**, Kokkos::LayoutRight>(values.data(), 3, 2),
                       Kokkos::View<double**, Kokkos::LayoutLeft>(target.data(), 2, 2));
  EXPECT_EQ(to_host(target), (std::vector<double>{2.5, 5, 20, 50}));
}

TEST(ScatterAdd, RefusesBadInputAndChangesNothing) {
  const auto values = to_device<double>({1, 2});
  SameSum::ScatterWorkspace workspace;
  for (const int bins : {4, 4000}) {
    const Kokkos::View<double*> target("target", bins);
    const auto scatter = [&](const std::vector<int>& keys) {
      SameSum::scatter_add(Exec(), workspace, to_device(keys), values, target);
    };
    EXPECT_TRUE(refuses("index 1 is -1, but there are", [&] { scatter({0, -1}); }));
    EXPECT_TRUE(refuses("index 0 is " + std::to_string(bins), [&] { scatter({bins, 1}); }));
    EXPECT_TRUE(refuses("1 indices have 2 values", [&] { scatter({0}); }));
    EXPECT_TRUE(refuses("ScatterPlan: index 1 is 9", [&] { SameSum::ScatterPlan(Exec(), to_device<int>({0, 9}), 9); }));
    SameSum::ScatterPlan plan(Exec(), to_device<int>({0, 1}), 2);
    EXPECT_TRUE(refuses("the plan has 2 bins", [&] { SameSum::scatter_add(Exec(), plan, values, target); }));
    scatter({3, 3});
    std::vector<double> expected(bins);
    expected[3] = 3;
    EXPECT_EQ(to_host(target), expected);
  }
}

}  // namespace
}  // namespace Tests
