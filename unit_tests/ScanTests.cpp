// Scans and reduce_by_key, against the tree as the manual defines it. They use no MPI, so one rank runs them.
#include <SameSum/support/Digest.hpp>
#include <bit>
#include <numeric>
#include <optional>

#include "common/Runtime.hpp"
#include "support/Checks.hpp"
#include "support/HostBoxes.hpp"
#include "support/TestMesh.hpp"

namespace Tests {
namespace {

class Scan : public ::testing::Test {
  void SetUp() override {
    if (Examples::world_rank() != 0) GTEST_SKIP();
  }
};
using ReduceByKey = Scan;

/// What precedes each node of a level, and what includes it.
template <class T, class Join>
std::vector<std::optional<T>> plain_prefixes(const std::vector<T>& nodes, const std::optional<T>& initial,
                                             const Join& join, bool includes) {
  const auto joined = [&](const std::optional<T>& a, const std::optional<T>& b) {
    return a && b ? std::optional<T>(join(*a, *b)) : a ? a : b;
  };
  std::vector<std::optional<T>> folds;
  std::vector<T> parents;
  std::optional<T> fold;
  for (std::size_t n = 0; n < nodes.size(); ++n) {
    if (n % 16 == 0) fold.reset();
    const auto earlier = std::exchange(fold, joined(fold, nodes[n]));
    folds.push_back(includes ? fold : earlier);
    if (n % 16 == 15 || n + 1 == nodes.size()) parents.push_back(*fold);
  }
  const auto before = parents.size() > 1 ? plain_prefixes(parents, initial, join, false) : std::vector{initial};
  for (std::size_t n = 0; n < nodes.size(); ++n) folds[n] = joined(before[n / 16], folds[n]);
  return folds;
}

template <class T, class Join>
std::vector<T> plain_scan(const std::vector<T>& values, const std::optional<T>& initial, const Join& join) {
  std::vector<T> results;
  for (const auto& prefix : plain_prefixes(values, initial, join, !initial)) results.push_back(prefix.value());
  return results;
}

template <class T, class Join>
std::vector<T> plain_reduce_by_key(const std::vector<int>& keys, const std::vector<T>& values, const Join& join) {
  using Item = std::pair<bool, T>;
  std::vector<Item> items;
  for (std::size_t n = 0; n < keys.size(); ++n) items.emplace_back(n == 0 || keys[n] != keys[n - 1], values[n]);
  const auto prefixes = plain_scan<Item>(
      items, {}, [&](const Item& a, const Item& b) { return b.first ? b : Item(a.first, join(a.second, b.second)); });
  std::vector<T> results;
  for (std::size_t n = 0; n < keys.size(); ++n)
    if (n + 1 == keys.size() || items[n + 1].first) results.push_back(prefixes[n].second);
  return results;
}

std::vector<int> keys_in_runs(Random& random, std::size_t count, int least, int most) {
  std::vector<int> keys;
  for (int run = 0; keys.size() < count; ++run) keys.insert(keys.end(), random.between(least, most), run % 3);
  keys.resize(count);
  return keys;
}

/// Maps x to scale * x + shift, in whole numbers that wrap. Composing them does not commute.
template <class Word>
struct Affine {
  Word scale;
  Word shift;

  KOKKOS_FUNCTION Affine operator()(const Affine& a, const Affine& b) const {
    return {a.scale * b.scale, a.shift * b.scale + b.shift};
  }
  bool operator==(const Affine&) const = default;
};

constexpr std::array lengths{0, 1, 15, 16, 17, 257, 4095, 4096, 4097, 8192, 65536, 70001, 17 * 65536 + 33};

template <class T>
void expect_the_documented_tree(int length) {
  Random random(length);
  const auto values = rough_values<T>(random, length, 4);
  const auto in = to_device(values);
  const Kokkos::View<T*> out("out", length);
  SameSum::inclusive_scan(Exec(), in, out);
  EXPECT_TRUE(same_bits(to_host(out), plain_scan<T>(values, {}, std::plus<>()))) << length;
  SameSum::exclusive_scan(Exec(), in, in, 0.1);
  EXPECT_TRUE(same_bits(to_host(in), plain_scan<T>(values, 0.1, std::plus<>()))) << length;
  if (length < 1000) return;
  std::vector<T> in_turn(length);
  std::partial_sum(values.begin(), values.end(), in_turn.begin());
  EXPECT_FALSE(same_bits(to_host(out), in_turn));
}

TEST_F(Scan, FollowsTheDocumentedTree) {
  for (const int length : lengths) expect_the_documented_tree<double>(length);
  expect_the_documented_tree<float>(70001);
}

TEST_F(Scan, KeepsItsGoldenBits) {
  Random random(1);
  const auto values = to_device(rough_values<double>(random, 100000, 4));
  SameSum::inclusive_scan(Exec(), values, values);
  const auto sums = to_host(values);
  SameSum::Impl::Digest digest;
  for (const double sum : sums) digest.add(std::bit_cast<std::uint64_t>(sum));
  EXPECT_EQ(digest.value(), 0x1695e976badc4fcbU);
}

template <class Word>
void expect_order_is_kept() {
  using Map = Affine<Word>;
  Random random(sizeof(Word));
  std::vector<Map> maps(70001);
  for (Map& map : maps) map = {static_cast<Word>(random.bits() | 1U), static_cast<Word>(random.bits())};
  std::vector<Map> expected(maps.size());
  const Kokkos::View<Map*> out("out", maps.size());
  SameSum::inclusive_scan(Exec(), to_device(maps), out, Map{});
  std::partial_sum(maps.begin(), maps.end(), expected.begin(), Map{});
  EXPECT_TRUE(to_host(out) == expected);
  SameSum::exclusive_scan(Exec(), to_device(maps), out, {3, 5}, Map{});
  for (std::size_t n = 0; n < maps.size(); ++n) expected[n] = n == 0 ? Map{3, 5} : Map{}(expected[n - 1], maps[n - 1]);
  EXPECT_TRUE(to_host(out) == expected);

  const auto keys = keys_in_runs(random, maps.size(), 1, 90);
  const auto runs = SameSum::reduce_by_key(Exec(), to_device(keys), to_device(maps),
                                           Kokkos::View<int*>("keys", keys.size()), out, Map{});
  expected.clear();
  for (std::size_t n = 0; n < maps.size(); ++n) {
    if (n == 0 || keys[n] != keys[n - 1]) expected.push_back({1, 0});
    expected.back() = Map{}(expected.back(), maps[n]);
  }
  EXPECT_TRUE(to_host(Kokkos::View<Map*>(out.data(), runs)) == expected);
}

TEST_F(Scan, TakesOperatorsThatDoNotCommute) {
  expect_order_is_kept<std::uint32_t>();
  expect_order_is_kept<std::uint64_t>();
}

struct Quotient {
  std::int64_t divisor;
  KOKKOS_FUNCTION std::int64_t operator()(std::int64_t i) const { return i / divisor; }
};

TEST_F(Scan, TakesStridesAndFunctors) {
  const auto memory = to_device<double>({1, 0, 2, 0, 4, 0});
  const Kokkos::View<double**, Kokkos::LayoutRight> table(memory.data(), 3, 2);
  SameSum::inclusive_scan(Exec(), Kokkos::subview(table, Kokkos::ALL, 0), Kokkos::subview(table, Kokkos::ALL, 1));
  SameSum::exclusive_scan(Exec(), SameSum::Generated(3, Quotient{1}), Kokkos::subview(table, Kokkos::ALL, 0), 10);
  EXPECT_EQ(to_host(memory), (std::vector<double>{10, 1, 10, 3, 11, 7}));
}

TEST_F(Scan, RefusesBadInputAndChangesNothing) {
  const auto memory = to_device<double>({1, 2, 3, 4});
  const auto part = [&](int first, int count) { return Kokkos::View<double*>(memory.data() + first, count); };
  EXPECT_TRUE(
      refuses("has 2 items, but the output has 1", [&] { SameSum::inclusive_scan(Exec(), part(0, 2), part(3, 1)); }));
  EXPECT_TRUE(refuses("overlap", [&] { SameSum::exclusive_scan(Exec(), part(1, 3), part(0, 3)); }));
  const auto keys = to_device<int>({1, 2});
  const auto by_key = [&](const auto& values, const auto& out) {
    SameSum::reduce_by_key(Exec(), keys, values, Kokkos::View<int*>("keys", 2), out);
  };
  EXPECT_TRUE(refuses("2 keys have 1 values", [&] { by_key(part(0, 1), part(2, 2)); }));
  EXPECT_TRUE(refuses("an output overlaps", [&] { by_key(part(0, 2), part(0, 2)); }));
  EXPECT_TRUE(refuses("2 runs, but an output has room for 1", [&] { by_key(part(0, 2), part(2, 1)); }));
  EXPECT_EQ(to_host(memory), (std::vector<double>{1, 2, 3, 4}));
}

TEST_F(ReduceByKey, FollowsTheDocumentedTree) {
  for (const int length : lengths) {
    for (const auto& [least, most] : {std::pair(1, 1), {1, 5}, {16, 16}, {1, 9000}, {4096, 4096}, {1 << 21, 1 << 21}}) {
      if (length > 100000 && most < 9000) continue;
      Random random(length + most);
      const auto keys = keys_in_runs(random, length, least, most);
      const auto values = rough_values<double>(random, length, 4);
      const auto expected = plain_reduce_by_key(keys, values, std::plus<>());
      const Kokkos::View<int*> run_keys("keys", expected.size());
      const Kokkos::View<double*> sums("sums", expected.size());
      const auto count = to_device<std::int64_t>({-1});
      SameSum::reduce_by_key(Exec(), to_device(keys), to_device(values), run_keys, sums,
                             Kokkos::View<std::int64_t>(count.data()));
      EXPECT_EQ(to_host(count)[0], std::ssize(expected));
      EXPECT_TRUE(same_bits(to_host(sums), expected)) << length << " in runs of up to " << most;
      std::vector<int> distinct;
      std::unique_copy(keys.begin(), keys.end(), std::back_inserter(distinct));
      EXPECT_TRUE(same_bits(to_host(run_keys), distinct));
    }
  }
}

// CUB's ReduceByKey was reported to give this input different bits from call to call.
TEST_F(ReduceByKey, ALongFirstRunGivesOneBitPattern) {
  Random random(2);
  auto keys = keys_in_runs(random, 65536, 16, 16);
  std::fill_n(keys.begin(), 50000, -1);
  const auto values = rough_values<double>(random, 65536, 4);
  const auto expected = plain_reduce_by_key(keys, values, std::plus<>());
  const auto key_view = to_device(keys);
  const auto value_view = to_device(values);
  const Kokkos::View<int*> run_keys("keys", keys.size());
  for (int call = 0; call < 200; ++call) {
    const Kokkos::View<double*> sums("sums", keys.size());
    const auto runs = SameSum::reduce_by_key(Exec(), key_view, value_view, run_keys, sums);
    EXPECT_TRUE(same_bits(to_host(Kokkos::View<double*>(sums.data(), runs)), expected));
  }
}

TEST_F(ReduceByKey, AHugeOneHasOverTwoToThe31Items) {
  constexpr std::int64_t count = (std::int64_t{1} << 31) + 5;
  const Kokkos::View<std::int64_t*> keys("keys", 3);
  const Kokkos::View<std::int64_t*> sums("sums", 3);
  EXPECT_EQ(SameSum::reduce_by_key(Exec(), SameSum::Generated(count, Quotient{1 << 30}),
                                   SameSum::Generated(count, Quotient{1 << 29}), keys, sums),
            3);
  EXPECT_EQ(to_host(keys), (std::vector<std::int64_t>{0, 1, 2}));
  EXPECT_EQ(to_host(sums), (std::vector<std::int64_t>{1 << 29, std::int64_t{5} << 29, 20}));
}

}  // namespace
}  // namespace Tests
