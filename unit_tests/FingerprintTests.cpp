#include <set>

#include "common/Runtime.hpp"
#include "support/Checks.hpp"
#include "support/PlainExchange.hpp"

namespace Tests {
namespace {

using SameSum::Fingerprint;

/// The hash by its documented formula.
void add_word(Fingerprint& sum, std::uint64_t number, std::uint64_t word) {
  const auto fold = [](std::uint64_t x) { return x ^ (x >> 32U); };
  const std::uint64_t low =
      fold(fold(fold((number + 1) * 0x9e3779b97f4a7c15U + word) * 0xd6e8feb86659fd93U) * 0xd6e8feb86659fd93U);
  sum.low += low;
  sum.high += fold((low ^ word) * 0xa0761d6478bd642fU);
}

template <class T>
Fingerprint plain_fingerprint(const std::vector<T>& values) {
  Fingerprint sum;
  for (std::size_t n = 0; n < values.size(); ++n) add_word(sum, n, SameSum::Impl::bits_of(values[n]));
  return sum;
}

template <class T>
Fingerprint of_values(const std::vector<T>& values) {
  return SameSum::fingerprint(Exec(), to_device(values));
}

TEST(Fingerprint, OfAViewFollowsItsIndicesAndNotItsMemory) {
  const auto values = rough_values<double>(Random(1), 5 * 7 * 11 * 3 * 40, 20);
  const Fingerprint expected = plain_fingerprint(values);
  const auto flat = to_device(values);
  const Kokkos::View<double*****, Kokkos::LayoutRight> right(flat.data(), 5, 7, 11, 3, 40);
  const Kokkos::View<double*****, Kokkos::LayoutLeft> larger("larger", 6, 7, 13, 3, 40);
  const auto strided =
      Kokkos::subview(larger, Kokkos::pair(1, 6), Kokkos::ALL, Kokkos::pair(1, 12), Kokkos::ALL, Kokkos::ALL);
  Kokkos::deep_copy(strided, right);
  EXPECT_EQ(SameSum::fingerprint(Exec(), flat), expected);
  EXPECT_EQ(SameSum::fingerprint(Exec(), right), expected);
  EXPECT_EQ(SameSum::fingerprint(Exec(), strided), expected);

  const auto share = [&](int rank) { return 5 * rank / Examples::world_size(); };
  const auto own = Kokkos::pair(share(Examples::world_rank()), share(Examples::world_rank() + 1));
  EXPECT_EQ(SameSum::fingerprint(Exec(), MPI_COMM_WORLD,
                                 Kokkos::subview(strided, own, Kokkos::ALL, Kokkos::ALL, Kokkos::ALL, Kokkos::ALL)),
            expected);
}

TEST(Fingerprint, TakesEveryTypeAndIsPinned) {
  const std::vector<float> floats{1.5F, -0.0F, 0x1p-140F, 7};
  EXPECT_EQ(of_values(floats), plain_fingerprint(floats));
  EXPECT_EQ(of_values(std::vector<Kokkos::complex<float>>{{floats[0], floats[1]}, {floats[2], floats[3]}}),
            plain_fingerprint(floats));
  EXPECT_EQ(of_values(std::vector<std::int8_t>{-1, 2}), plain_fingerprint(std::vector{255, 2}));
  EXPECT_EQ(of_values(std::vector<std::int16_t>{-1, 2}), plain_fingerprint(std::vector{65535, 2}));
  EXPECT_NE(of_values(std::vector<std::int64_t>{-1}), of_values(std::vector<std::int64_t>{-2}));
  EXPECT_EQ(of_values(std::vector<double>{}), Fingerprint{});
  EXPECT_EQ(to_string(of_values(std::vector{1.0, 2.0, 3.0})), "555f9234009e953233daf14784a9b274");
  EXPECT_EQ(to_string(SameSum::fingerprint(
                Exec(), SameSum::Attributes(to_device(std::vector{1.0, 2.0}), to_device(std::vector{3, 4})))),
            "40ef0cf58b733cfbd4464eb8db0257d7");
}

TEST(Fingerprint, ChangesWithAnyBitOrSwapButNotWithTheKindOfNan) {
  std::vector<double> values{0, 1, 2, 0.5, 1e-310};
  std::set<std::string> seen{to_string(of_values(values))};
  for (double& value : values) {
    for (int bit = 0; bit < 64; ++bit) {
      const double old =
          std::exchange(value, std::bit_cast<double>(std::bit_cast<std::uint64_t>(value) ^ std::uint64_t{1} << bit));
      EXPECT_TRUE(seen.insert(to_string(of_values(values))).second);
      value = old;
    }
    if (&value == values.data()) continue;
    std::swap(value, values[0]);
    EXPECT_TRUE(seen.insert(to_string(of_values(values))).second);
    std::swap(value, values[0]);
  }
  EXPECT_EQ(of_values(std::vector{std::nan("1")}), of_values(std::vector{-std::nan("77")}));
  EXPECT_EQ(of_values(std::vector{std::nanf("1")}), of_values(std::vector{-std::nanf("77")}));
  EXPECT_NE(of_values(std::vector{std::nan("")}), of_values(std::vector{HUGE_VAL}));
}

template <class T, int Dim>
void expect_field_fingerprints(int trials) {
  for (int seed = 0; seed < trials; ++seed) {
    Random random = next_case(seed);
    TestMesh mesh = TestMesh::random(random, Dim, std::array{0, 3000, 60, 20}[Dim]);
    mesh.centering.insert(mesh.centering.end(), 2, random_centering(random, Dim));
    mesh.ghosts = widths_up_to(random, 2, Dim);
    mesh.make_holes(random, 2);
    const auto values = mesh.filled<T>([&] { return random.rough(); });
    Fingerprint expected;
    for (const auto& [where, copy] : mesh.owners_of_points()) {
      std::uint64_t number = where.first;
      for (int d = Dim - 1; d >= 0; --d) number = number * (mesh.cells(d) + 1) + (where.second[d] - mesh.domain.lo[d]);
      add_word(expected, number, SameSum::Impl::bits_of(values[copy.box][copy.place]));
    }
    EXPECT_EQ(SameSum::fingerprint(Exec(), DeviceBoxes<T, Dim>(mesh, values).field(mesh.centering)), expected) << seed;
  }
}

TEST(Fingerprint, OfAFieldTakesEachPointOnceFromItsOwner) {
  expect_field_fingerprints<double, 1>(8);
  expect_field_fingerprints<float, 2>(8);
  expect_field_fingerprints<double, 3>(8);
}

TEST(Fingerprint, OfParticlesIgnoresTheirOrderListsAndRanks) {
  const auto x = rough_values<double>(Random(1), 3000, 5);
  const auto list_of = [&](std::size_t first, std::size_t step, bool mixes_up) {
    std::vector<double> places;
    std::vector<std::int64_t> ids;
    for (std::size_t n = first; n < x.size(); n += step) {
      places.push_back(x[x.size() - 1 - n]);
      ids.push_back((std::int64_t{1} << 60) + (mixes_up && n < 2 ? 1 - n : n));
    }
    return SameSum::Attributes(to_device(places), to_device(ids));
  };
  const Fingerprint all = SameSum::fingerprint(Exec(), list_of(0, 1, false));
  const std::size_t lists = 2 * Examples::world_size();
  const std::size_t own = 2 * Examples::world_rank();
  EXPECT_EQ(SameSum::fingerprint(Exec(), MPI_COMM_WORLD,
                                 std::vector{list_of(own + 1, lists, false), list_of(own, lists, false)}),
            all);
  EXPECT_NE(SameSum::fingerprint(Exec(), list_of(0, 1, true)), all);

  const auto positions = to_device(x);
  const auto weights = to_device(rough_values<double>(Random(2), 3000, 5));
  EXPECT_EQ(SameSum::fingerprint(Exec(), SameSum::positions_and_weights<1>(SameSum::Particles(positions, weights))),
            SameSum::fingerprint(Exec(), SameSum::Attributes(positions, weights)));
  EXPECT_TRUE(refuses("have 1 weights", [&] {
    (void)SameSum::fingerprint(Exec(), SameSum::positions_and_weights<1>(SameSum::Particles(positions, weights), 2));
  }));
  const auto uneven =
      SameSum::Attributes(positions, Examples::world_rank() == 0 ? to_device(std::vector{1.0}) : weights);
  EXPECT_TRUE(refuses("differ in length", [&] { (void)SameSum::fingerprint(Exec(), MPI_COMM_WORLD, uneven); }));
}

}  // namespace
}  // namespace Tests
