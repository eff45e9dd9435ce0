// Large sizes, a lack of memory, and several instances at once.
#include "common/Boxes.hpp"
#include "common/Runtime.hpp"
#include "support/Checks.hpp"
#include "support/PlainExchange.hpp"

namespace Tests {
namespace {

TEST(Limits, AHugeBoxHasOverTwoToThe31Points) {
  constexpr int cells = 46400;
  const SameSum::Layout<2> layout(MPI_COMM_SELF, Examples::cube<2>(cells), {true, true}, {Examples::cube<2>(cells)},
                                  {0});
  // Only the rim is touched, so a host lends few of these 8.6 GB.
  const Kokkos::View<float**, Kokkos::LayoutLeft> values(Kokkos::view_alloc(Kokkos::WithoutInitializing, "values"),
                                                         cells + 2, cells + 2);
  for (const int edge : {0, 1, cells, cells + 1}) {
    Kokkos::deep_copy(Kokkos::subview(values, edge, Kokkos::ALL), 1);
    Kokkos::deep_copy(Kokkos::subview(values, Kokkos::ALL, edge), 1);
  }
  const auto at = [&](int i, int j) {
    float value = 0;
    Kokkos::deep_copy(value, Kokkos::subview(values, i, j));
    return value;
  };
  const SameSum::Field field(layout, std::vector{values}, 1);
  SameSum::BoundaryPlan plan(Exec(), layout, {.src = 1});
  SameSum::sum_boundary(Exec(), plan, field);
  SameSum::fill_boundary(Exec(), plan, field);
  EXPECT_EQ(at(cells, cells), 4);
  EXPECT_EQ(at(77, cells + 1), 2);

  SameSum::DepositPlan deposition(Exec(), layout, {{0, 0}, {1, 1}}, SameSum::BSpline<1>{});
  const auto position = to_device(std::vector{cells - 0.5});
  SameSum::deposit(Exec(), deposition, SameSum::Particles(std::array{position, position}, 3.0), field);
  EXPECT_EQ(at(cells, cells), 7);
}

int allocations_left = 0;

/// Makes each allocation of the last rank fail in turn, until `call` has all that it needs. Returns how many failed.
int fail_each_allocation(const std::function<void()>& call, const std::function<void()>& expect_unchanged) {
  namespace Tools = Kokkos::Tools::Experimental;
  for (int failures = 0;; ++failures) {
    allocations_left = Examples::world_rank() == Examples::world_size() - 1 ? failures : -1;
    Tools::set_allocate_data_callback([](Kokkos_Profiling_SpaceHandle, const char* name, const void*, std::uint64_t) {
      if (std::string_view(name).starts_with("SameSum") && allocations_left-- == 0) throw std::bad_alloc();
    });
    const bool has_failed = refuses("bad_alloc", call);
    Tools::set_allocate_data_callback(nullptr);
    if (!has_failed) return failures;
    expect_unchanged();
  }
}

class SmallMesh : public ::testing::Test {
 protected:
  static TestMesh with_ghosts() {
    TestMesh mesh = TestMesh::cube(12, 4);
    mesh.ghosts = 2;
    return mesh;
  }

  Random random{3};
  TestMesh mesh = with_ghosts();
  BoxValues<double> old = mesh.filled<double>([&] { return random.between(1, 9); });
  DeviceBoxes<double, 3> boxes{mesh, old};
  SameSum::Field<double, 3> field = boxes.field({});
};

TEST_F(SmallMesh, ALackOfMemoryThrowsOnEveryRankAndChangesNothing) {
#ifdef __SANITIZE_ADDRESS__
  GTEST_SKIP() << "Kokkos leaks what it had allocated when a tool throws";
#endif
  const auto unchanged = [&] { EXPECT_EQ(boxes.gather(), old); };
  const auto sum = [&] {
    SameSum::BoundaryPlan plan(Exec(), boxes.layout(), {.src = 2, .dst = 2});
    SameSum::sum_boundary(Exec(), plan, field);
  };
  EXPECT_GT(fail_each_allocation(sum, unchanged), 0);
  EXPECT_EQ(boxes.gather(), old = plain_sum_boundary(mesh, old, 2, 2));

  std::vector<double> diagonal;
  for (const int box : boxes.layout().local_boxes())
    if (const auto& lo = mesh.boxes[box].lo; lo[0] == lo[1] && lo[0] == lo[2]) diagonal.push_back(lo[0]);
  const auto x = to_device(diagonal);
  const double before = SameSum::sum(Exec(), field);
  for (const bool keeps_plan : {false, true}) {
    std::optional<SameSum::DepositPlan<3, SameSum::BSpline<1>>> plan;
    const auto deposit = [&] {
      if (!plan || !keeps_plan)
        plan.emplace(Exec(), boxes.layout(), SameSum::Geometry<3>{{}, {1, 1, 1}}, SameSum::BSpline<1>{});
      SameSum::deposit(Exec(), *plan, SameSum::Particles(std::array{x, x, x}), field);
    };
    EXPECT_GT(fail_each_allocation(deposit, unchanged), 2);
    old = boxes.gather();
  }
  EXPECT_EQ(SameSum::sum(Exec(), field), before + 6);
}

TEST_F(SmallMesh, TwoPlansRunOnTwoInstancesAtOnce) {
  if (std::string_view(Exec::name()) == "OpenMP" && Exec().concurrency() < 2)
    GTEST_SKIP() << "one thread cannot be split";
  const auto instances = Kokkos::Experimental::partition_space(Exec(), std::vector{1, 1});
  const DeviceBoxes<double, 3> other_boxes(mesh, old);
  const auto other = other_boxes.field({});
  SameSum::BoundaryPlan first(instances[0], boxes.layout(), {.src = 2});
  SameSum::BoundaryPlan second(instances[1], boxes.layout(), {.src = 1, .dst = 2});
  auto expected = std::pair(old, old);
  for (int step = 0; step < 3; ++step) {
    auto one = SameSum::start_sum_boundary(instances[0], first, field);
    auto two = SameSum::start_sum_boundary(instances[1], second, other);
    two.finish();
    one.finish();
    expected = {plain_sum_boundary(mesh, expected.first, 2, 0), plain_sum_boundary(mesh, expected.second, 1, 2)};
  }
  for (const Exec& instance : instances) instance.fence();
  EXPECT_EQ(std::pair(boxes.gather(), other_boxes.gather()), expected);
}

#ifdef KOKKOS_ENABLE_CUDA
TEST(Limits, HostMemoryIsRefusedForAFieldOnADevice) {
  int reads_any_memory = 0;
  cudaDeviceGetAttribute(&reads_any_memory, cudaDevAttrPageableMemoryAccess, Exec().cuda_device());
  if (reads_any_memory != 0) GTEST_SKIP() << "this device can read the host's memory";
  std::vector<double> on_host(8);
  const SameSum::Layout<1> layout(MPI_COMM_SELF, {{0}, {7}}, {true}, {{{0}, {7}}}, {0});
  const std::vector<SameSum::BoxData<double, 1>> boxes{{on_host.data(), {1}}};
  EXPECT_TRUE(refuses("memory space", [&] { SameSum::Field<double, 1>(layout, boxes); }));
}
#endif

}  // namespace
}  // namespace Tests
