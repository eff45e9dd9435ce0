// Exact sums in the user's own reductions: Kokkos's, a team's, and MPI's. Also those over fields.
#include <map>

#include "common/Runtime.hpp"
#include "support/Checks.hpp"
#include "support/ExactSum.hpp"
#include "support/HostBoxes.hpp"
#include "support/TestMesh.hpp"

namespace Tests {
namespace {

using Complex = Kokkos::complex<double>;

struct AddEach {
  Kokkos::View<double*> values;

  KOKKOS_FUNCTION void operator()(int i, SameSum::Accumulator<double>& sum) const { sum += values(i); }
  KOKKOS_FUNCTION void operator()(int i, SameSum::Accumulator<Complex>& sum) const { sum += Complex(values(i), 1); }
};

TEST(Accumulator, ReplacesKokkosSum) {
  for (const int count : {0, 1, 30000}) {
    const auto values = rough_values<double>(Random(count), count, 900);
    SameSum::Accumulator<double> total;
    Kokkos::parallel_reduce("sum", count, AddEach{to_device(values)}, SameSum::Sum<double>(total));
    EXPECT_TRUE(same_bits(total.value(), exact_sum<double>(values)));
    SameSum::Accumulator<Complex> both;
    Kokkos::parallel_reduce("sum", count, AddEach{to_device(values)}, SameSum::Sum<Complex>(both));
    EXPECT_TRUE(same_bits(both.value(), Complex(total.value(), count)));
  }
}

struct SumRows {
  Kokkos::View<double*> values;
  Kokkos::View<double*> sums;

  KOKKOS_FUNCTION void operator()(const Kokkos::TeamPolicy<>::member_type& team) const {
    const int row = team.league_rank();
    const Complex sum = SameSum::team_sum(team, 100 * row, [&](int i) { return Complex(1, values(row + i)); });
    if (team.team_rank() + 1 == team.team_size())
      Kokkos::single(Kokkos::PerThread(team), [&] { sums(row) = sum.real() == 100 * row ? sum.imag() : -1; });
  }
};

TEST(Accumulator, SumsWithinATeam) {
  const auto values = rough_values<double>(Random(1), 1000, 30);
  std::vector<double> expected(9);
  for (int row = 0; row < 9; ++row)
    expected[row] = exact_sum<double>({values.begin() + row, values.begin() + 101 * row});
  for (const auto& [threads, lanes] :
       {std::pair(1, 1), {std::min(64, Exec().concurrency()), 1}, {std::min(8, Exec().concurrency()), 8}}) {
    const SumRows functor{to_device(values), Kokkos::View<double*>("sums", 9)};
    Kokkos::parallel_for("rows", Kokkos::TeamPolicy<>(9, threads, lanes), functor);
    EXPECT_TRUE(same_bits(to_host(functor.sums), expected));
  }
}

TEST(Accumulator, MergesThroughMpi) {
  const auto values = rough_values<double>(Random(2), 500, 1000);
  std::array<SameSum::Accumulator<Complex>, 2> sums;
  for (std::size_t n = Examples::world_rank(); n < values.size(); n += Examples::world_size())
    sums[1] += Complex(1, values[n]);
  sums[0] += Complex(Examples::world_rank() == 0 ? -HUGE_VAL : 1, -1);
  MPI_Allreduce(MPI_IN_PLACE, sums.data(), 2, SameSum::Accumulator<Complex>::mpi_datatype(), SameSum::accumulator_op(),
                MPI_COMM_WORLD);
  EXPECT_TRUE(same_bits(sums[0].value(), Complex(-HUGE_VAL, -Examples::world_size())));
  EXPECT_TRUE(same_bits(sums[1].value(), Complex(500, exact_sum<double>(values))));
}

template <class T>
void expect_exact_allreduce(int count, int spread) {
  std::vector<std::vector<double>> columns(count);
  std::vector<T> own;
  for (int rank = 0; rank < Examples::world_size(); ++rank) {
    auto row = rough_values<double>(Random(rank), count, spread);
    if (count > 2) row[2] = rank == 0 ? HUGE_VAL : -0.0;
    for (int n = 0; n < count; ++n) columns[n].push_back(static_cast<T>(n == 1 ? -0.0 : row[n]));
    for (int n = 0; rank == Examples::world_rank() && n < count; ++n) own.push_back(static_cast<T>(columns[n].back()));
  }
  std::vector<T> expected(count);
  std::transform(columns.begin(), columns.end(), expected.begin(),
                 [](const auto& terms) { return exact_sum<T>(terms); });
  std::vector<T> sums(count);
  SameSum::allreduce(MPI_COMM_WORLD, own.data(), sums.data(), count);
  EXPECT_TRUE(same_bits(sums, expected)) << count;
  const auto view = to_device(own);
  SameSum::allreduce(Exec(), MPI_COMM_WORLD, view);
  EXPECT_TRUE(same_bits(to_host(view), expected));
}

TEST(Allreduce, IsExactForFewAndForMany) {
  for (const int count : {0, 1, 7, 8, 65, 1000}) {
    expect_exact_allreduce<double>(count, 3);
    expect_exact_allreduce<double>(count, 200);
    expect_exact_allreduce<float>(count, 40);
  }
  expect_exact_allreduce<double>((1 << 18) + 70, 30);
  EXPECT_EQ(SameSum::allreduce(MPI_COMM_WORLD, Complex(1, 2)), Complex(1, 2) * Examples::world_size());
}

TEST(Allreduce, TakesStridedViews) {
  const auto memory = to_device<double>({1, 2, 3, 4, 5, 6});
  const Kokkos::View<double**, Kokkos::LayoutLeft> table(memory.data(), 3, 2);
  SameSum::allreduce(Exec(), MPI_COMM_WORLD, Kokkos::subview(table, std::pair(0, 2), Kokkos::ALL));
  const double ranks = Examples::world_size();
  EXPECT_EQ(to_host(memory), (std::vector<double>{ranks, 2 * ranks, 3, 4 * ranks, 5 * ranks, 6}));
}

TEST(Allreduce, RefusesBadInputOnEveryRank) {
  std::vector<double> values(100, 1);
  const auto with_count = [&](int on_first) {
    SameSum::allreduce(MPI_COMM_WORLD, values.data(), values.data(), Examples::world_rank() == 0 ? on_first : 100);
  };
  EXPECT_TRUE(refuses("the count of -1 is negative", [&] { with_count(-1); }));
  if (Examples::world_size() > 1) {
    EXPECT_TRUE(refuses("the ranks disagree about the count", [&] { with_count(3); }));
  }
  EXPECT_EQ(values, std::vector<double>(100, 1));
}

template <int Dim>
void expect_owners_count_once(Random& random) {
  TestMesh mesh = TestMesh::random(random, Dim, std::array{0, 3000, 70, 16}[Dim]);
  mesh.centering.push_back(random_centering(random, Dim));
  mesh.ghosts = widths_up_to(random, 2, Dim);
  mesh.boxes.resize(std::max(1, static_cast<int>(mesh.boxes.size()) - random.between(0, 2)));
  mesh.owners.resize(mesh.boxes.size());
  const auto a = mesh.filled<double>([&] { return random.rough(); });
  const auto b = mesh.filled<double>([&] { return random.rough(); });

  std::vector<double> first[3];
  std::vector<double> second;
  for (const auto& [where, copy] : mesh.owners_of_points()) {
    first[where.first].push_back(first[2].emplace_back(a[copy.box][copy.place]));
    second.push_back(b[copy.box][copy.place]);
  }
  const auto layout = mesh.layout<Dim>();
  const DeviceBoxes<double, Dim> boxes_a(layout, a, first_of<Dim>(mesh.ghosts), mesh.storage(), 2);
  const DeviceBoxes<double, Dim> boxes_b(layout, b, first_of<Dim>(mesh.ghosts), mesh.storage(), 2);
  const auto field = boxes_a.field(mesh.centering);
  EXPECT_TRUE(same_bits(SameSum::sum(Exec(), field), exact_sum<double>(first[2])));
  EXPECT_TRUE(same_bits(SameSum::sum(Exec(), field.components(1, 1)), exact_sum<double>(first[1])));
  EXPECT_TRUE(
      same_bits(SameSum::component_sums(Exec(), field), {exact_sum<double>(first[0]), exact_sum<double>(first[1])}));
  EXPECT_TRUE(
      same_bits(SameSum::dot(Exec(), field, boxes_b.field(mesh.centering)), exact_dot<double>(first[2], second)));
}

TEST(FieldSum, CountsASharedPointOnce) {
  Random random(3);
  for (int trial = 0; trial < 45; ++trial)
    with_dimension(1 + trial % 3, [&]<int Dim>() { expect_owners_count_once<Dim>(random); });
}

TEST(FieldSum, TakesComplexFieldsInDifferentMemoryOrders) {
  const SameSum::Layout<2> layout(MPI_COMM_WORLD, {{0, 0}, {2, 1}}, {false, false}, {{{0, 0}, {2, 1}}}, {0});
  const auto memory = to_device<Complex>({{1, 1}, {2, 0}, {3, 0}, {4, 0}, {5, 0}, {6, -3}});
  const auto wrapped = [&]<class Order>(Order /*unused*/, SameSum::Centering centering = {}) {
    using View = Kokkos::View<Complex**, Order>;
    return SameSum::Field(layout, std::vector(layout.local_boxes().size(), View(memory.data(), 3, 2)), 0, centering);
  };
  const auto left = wrapped(Kokkos::LayoutLeft());
  EXPECT_EQ(SameSum::sum(Exec(), left), Complex(21, -2));
  const Kokkos::View<Complex> result("result");
  SameSum::dot(Exec(), left, wrapped(Kokkos::LayoutRight()), result);
  EXPECT_EQ(to_host(Kokkos::View<Complex*>(result.data(), 1))[0], Complex(2 + 2 * 3 + 3 * 5 + 4 * 2 + 5 * 4 + 45, 0));
}

TEST(FieldSum, RefusesFieldsThatDoNotMatch) {
  TestMesh mesh = TestMesh::cube(4, 2);
  mesh.centering = {SameSum::Centering::node(), SameSum::Centering::cell()};
  const DeviceBoxes<double, 3> boxes(mesh.layout<3>(), mesh.filled<double>([] { return 1; }), 0, mesh.storage(), 2);
  const auto field = boxes.field(mesh.centering);
  EXPECT_TRUE(refuses("2 and 1 components", [&] { (void)SameSum::dot(Exec(), field, field.components(0, 1)); }));
  EXPECT_TRUE(refuses("different centrings",
                      [&] { (void)SameSum::dot(Exec(), field.components(1, 1), field.components(0, 1)); }));
  EXPECT_EQ(SameSum::dot(Exec(), field, field), 128);
}

}  // namespace
}  // namespace Tests
