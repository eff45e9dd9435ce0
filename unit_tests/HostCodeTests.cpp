// The fields of real host codes, wrapped where they lie. Each goes through a ghost sum, a fill and a level transfer.
#include "common/Boxes.hpp"
#include "common/Runtime.hpp"
#include "support/Checks.hpp"
#include "support/PlainExchange.hpp"

namespace Tests {
namespace {

using SameSum::Centering;

class HostCode : public ::testing::Test {
 protected:
  static constexpr int cells = 4;
  static constexpr int ghosts = 2;
  static constexpr int padded = cells + 2 * ghosts;

  /// As a host that knows only its own blocks would do it.
  static SameSum::Layout<3> gathered_layout() {
    const auto all = Examples::chop(Examples::cube<3>(2 * cells), cells);
    const auto owners = Examples::owners_in_order(all.size(), Examples::world_size());
    std::vector<SameSum::Box<3>> own;
    for (std::size_t box = 0; box < all.size(); ++box)
      if (owners[box] == Examples::world_rank()) own.push_back(all[box]);
    return SameSum::Layout<3>::from_local_boxes(MPI_COMM_WORLD, Examples::cube<3>(2 * cells), {true, true, true}, own);
  }

  /// `at(copy, local_box, component, i, j, k)` is the host's own indexing, into a host copy of one of its Views.
  template <class T, class View, class At>
  void expect_exchanges(const SameSum::Field<T, 3>& field, const std::vector<View>& views, const At& at) {
    std::vector<decltype(Kokkos::create_mirror(Kokkos::HostSpace(), views[0]))> copies;
    copies.reserve(views.size());
    for (const View& view : views) copies.push_back(Kokkos::create_mirror(Kokkos::HostSpace(), view));
    const auto for_each_own = [&](const auto& visit) {
      mesh.for_each_value([&](int box, int component, const Index& point, std::size_t place) {
        const auto local = std::find(blocks.begin(), blocks.end(), box) - blocks.begin();
        if (local == std::ssize(blocks) || !mesh.holds(box, component, mesh.ghosts, point)) return;
        const auto index = [&](int d) { return point[d] - mesh.boxes[box].lo[d] + mesh.ghosts.low[d]; };
        visit(at(copies, local, component, index(0), index(1), index(2)), box, place);
      });
    };
    const auto expect = [&](const BoxValues<T>& expected) {
      for (std::size_t v = 0; v < views.size(); ++v) Kokkos::deep_copy(copies[v], views[v]);
      int wrong = 0;
      for_each_own(
          [&](T value, int box, std::size_t place) { wrong += same_bits(value, expected[box][place]) ? 0 : 1; });
      EXPECT_EQ(wrong, 0);
    };
    Random random(1);
    auto values = mesh.filled<T>([&] { return random.rough(); });
    for_each_own([&](T& value, int box, std::size_t place) { value = values[box][place]; });
    for (std::size_t v = 0; v < views.size(); ++v) Kokkos::deep_copy(views[v], copies[v]);

    SameSum::BoundaryPlan plan(Exec(), layout, {.src = mesh.ghosts});
    SameSum::sum_boundary(Exec(), plan, field);
    expect(values = plain_sum_boundary(mesh, values, mesh.ghosts, 0));
    SameSum::override_sync(Exec(), plan, field, mesh.ghosts);
    expect(values = plain_copy(mesh, values, mesh, values, mesh.ghosts));

    // The other level has x fastest and the component slowest, which none of these hosts but AthenaK has.
    TestMesh coarse = TestMesh::cube(cells, 3);
    coarse.centering = mesh.centering;
    const auto old = coarse.filled<T>([&] { return random.rough(); });
    const DeviceBoxes<T, 3> below(coarse, old);
    SameSum::TransferPlan down(Exec(), below.layout(), layout, {.src = mesh.ghosts});
    SameSum::sum_fine_to_coarse(Exec(), down, below.field(coarse.centering), field);
    EXPECT_TRUE(same_bits(below.gather(), PlainSum{mesh.ghosts}(coarse, old, mesh, values)));

    const TestMesh finer = mesh.refined(random, {2, 1, 2});
    const auto given = finer.filled<T>([&] { return random.rough(); });
    const DeviceBoxes<T, 3> above(finer, given);
    SameSum::TransferPlan from_above(Exec(), layout, above.layout());
    SameSum::average_down(Exec(), from_above, field, above.field(finer.centering));
    expect(plain_copy(mesh, values, finer, given, 0));
  }

  /// For hosts with a View (i, j, k, component) for each block.
  template <class T>
  [[nodiscard]] std::vector<Kokkos::View<T****, Kokkos::LayoutRight>> points_first(int points, int values) const {
    std::vector<Kokkos::View<T****, Kokkos::LayoutRight>> views;
    for (std::size_t b = 0; b < blocks.size(); ++b) views.emplace_back("block", points, points, points, values);
    return views;
  }
  static constexpr auto by_ijkc = [](auto& views, auto b, int c, auto i, auto j, auto k) -> auto& {
    return views[b](i, j, k, c);
  };

  void SetUp() override { mesh.ghosts = ghosts; }

  TestMesh mesh = TestMesh::cube(2 * cells, cells);
  SameSum::Layout<3> layout = gathered_layout();
  std::vector<int> blocks = layout.local_boxes();
};

TEST_F(HostCode, AthenaKHasOneViewForAllBlocks) {
  mesh.centering.assign(5, Centering::cell());
  const Kokkos::View<double*****, Kokkos::LayoutRight> u0("u0", blocks.size() + 1, 5, padded, padded, padded);
  const SameSum::Field field(layout, u0, ghosts, Centering::cell(), "bckji");
  expect_exchanges(
      field, std::vector{u0},
      [](auto& u, auto m, int n, auto i, auto j, auto k) -> auto& { return u[0](m, n, k, j, i); });
}

TEST_F(HostCode, ParthenonPadsFaceDataInEveryDirection) {
  mesh.centering = {Centering::face(0), Centering::face(1), Centering::face(2)};
  std::vector<Kokkos::View<double****, Kokkos::LayoutRight>> faces;
  for (std::size_t b = 0; b < blocks.size(); ++b) faces.emplace_back("B", 3, padded + 1, padded + 1, padded + 1);
  const SameSum::Field field(layout, faces, ghosts, mesh.centering, "ckji");
  expect_exchanges(
      field, faces, [](auto& v, auto b, int c, auto i, auto j, auto k) -> auto& { return v[b](c, k, j, i); });
}

TEST_F(HostCode, EntityHasThreeStaggeringsInOneView) {
  // A View has no room for the last node, so a nodal direction has one high ghost less.
  mesh.centering = {Centering::edge(0), Centering::edge(1), Centering::edge(2)};
  mesh.ghosts = SameSum::Widths<3>::per_side({ghosts, ghosts, ghosts}, {ghosts - 1, ghosts - 1, ghosts - 1});
  const auto currents = points_first<double>(padded, 3);
  expect_exchanges(SameSum::Field(layout, currents, mesh.ghosts, mesh.centering), currents, by_ijkc);
}

TEST_F(HostCode, CabanaNodesAreSharedPointsOfWhichOneBlockIsTheOwner) {
  mesh.centering.assign(2, Centering::node());
  const auto nodes = points_first<double>(padded + 1, 2);
  expect_exchanges(SameSum::Field(layout, nodes, ghosts, Centering::node()), nodes, by_ijkc);
}

TEST_F(HostCode, CabanaNodesAreAlsoCellsWithOneMoreHighGhost) {
  mesh.centering.assign(2, Centering::cell());
  mesh.ghosts = SameSum::Widths<3>::per_side({ghosts, ghosts, ghosts}, {ghosts + 1, ghosts + 1, ghosts + 1});
  const auto nodes = points_first<double>(padded + 1, 2);
  expect_exchanges(SameSum::Field(layout, nodes, mesh.ghosts), nodes, by_ijkc);
}

TEST_F(HostCode, VpicHasFloatsByVoxel) {
  mesh.centering.assign(3, Centering::cell());
  std::vector<Kokkos::View<float**, Kokkos::LayoutRight>> voxels;
  std::vector<SameSum::BoxData<float, 3>> currents;
  for (std::size_t b = 0; b < blocks.size(); ++b) {
    const auto& all = voxels.emplace_back("fields", padded * padded * padded, 16);
    currents.push_back({all.data() + 12, {16, 16 * padded, 16 * padded * padded}, ghosts, 3, 1});
  }
  expect_exchanges(
      SameSum::Field<float, 3>(layout, currents), voxels, [](auto& v, auto b, int c, auto i, auto j, auto k) -> auto& {
        return v[b](i + padded * (j + padded * k), 12 + c);
      });
}

}  // namespace
}  // namespace Tests
