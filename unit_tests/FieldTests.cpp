// The same values in the memory orders of real host codes must give the same bits.
#include "support/Checks.hpp"
#include "support/PlainDeposit.hpp"
#include "support/PlainExchange.hpp"
#include "support/Splines.hpp"

namespace Tests {
namespace {

constexpr int ghosts = 2;
constexpr int components = 3;
constexpr int side = 4 + 2 * ghosts + 1;

class HostStorage : public ::testing::Test {
 protected:
  static TestMesh staggered() {
    TestMesh mesh = TestMesh::cube(7, 4);
    mesh.ghosts = ghosts;
    mesh.centering = {SameSum::Centering::face(2), SameSum::Centering::face(2), SameSum::Centering::node()};
    return mesh;
  }

  /// `wrap()` makes the field over `memory`, and `offset(local box, i, j, k, c)` says where a value lies in it.
  template <class Wrap, class Offset>
  void expect_right_results(const Wrap& wrap, const Offset& offset) {
    Random random(4);
    const auto old = mesh.filled<double>([&] { return random.rough(); });
    const auto image_of = [&](const BoxValues<double>& values) {
      std::vector<double> image(memory.size(), -7);
      const auto& local = layout.local_boxes();
      mesh.for_each_value([&](int box, int c, const Index& point, std::size_t place) {
        const auto found = std::find(local.begin(), local.end(), box);
        const auto at = [&](int d) { return static_cast<int>(point[d] - mesh.boxes[box].lo[d]) + ghosts; };
        if (found != local.end()) image.at(offset(found - local.begin(), at(0), at(1), at(2), c)) = values[box][place];
      });
      return image;
    };
    const SameSum::Field<double, 3> field = wrap();

    for (const auto strategy :
         {SameSum::Strategy::Coloring, SameSum::Strategy::GatherSort, SameSum::Strategy::PerBox}) {
      Kokkos::deep_copy(memory, to_device(image_of(old)));
      SameSum::BoundaryPlan plan(Exec(), layout, {.src = {2, 1, 2}, .dst = {0, 1, 1}, .strategy = strategy});
      SameSum::sum_boundary(Exec(), plan, field);
      EXPECT_TRUE(same_bits(to_host(memory), image_of(plain_sum_boundary(mesh, old, {2, 1, 2}, {0, 1, 1}))));
    }

    const SameSum::Geometry<3> geometry{{0, 0, 0}, {1, 1, 1}};
    PlainDeposit plain(mesh, std::vector<SameSum::Walls<3>>(components));
    std::vector<HostParticles> lists;
    for (int box = 0; box < layout.box_count(); ++box) {
      const auto at = [&](int d) { return mesh.boxes[box].lo[d] + 3 * random.uniform(); };
      const Position position{at(0), at(1), at(2)};
      for (int c = 1; c < components; ++c) plain.add_spline(2, geometry, position, c, c);
      if (layout.owner(box) == layout.impl()->comm.rank())
        lists.push_back({{position.begin(), position.end()}, {1, 2}});
    }
    Kokkos::deep_copy(memory, to_device(image_of(old)));
    deposit_spline<double, 3>(2, layout, geometry, {}, lists, false, field.components(1, 2),
                              SameSum::ADD_DETERMINISTIC);
    EXPECT_TRUE(same_bits(to_host(memory), image_of(plain.result(mesh, old))));
  }

  template <class View, class... Shape>
  std::vector<View> view_per_box(const Shape&... shape) const {
    std::vector<View> views;
    for (std::size_t box = 0; box < boxes; ++box) views.emplace_back(memory.data() + box * box_size, shape...);
    return views;
  }

  static constexpr std::size_t box_size = std::size_t{2} * side * side * side * components;
  TestMesh mesh = staggered();
  SameSum::Layout<3> layout = mesh.layout<3>();
  std::size_t boxes = layout.local_boxes().size();
  Kokkos::View<double*> memory{"memory", (boxes + 1) * box_size};
};

TEST_F(HostStorage, AViewPerBoxWithXFastest) {
  using View = Kokkos::View<double****, Kokkos::LayoutLeft>;
  expect_right_results(
      [&] { return SameSum::Field(layout, view_per_box<View>(side, side, side, components), ghosts, mesh.centering); },
      [](auto b, int i, int j, int k, int c) {
        return b * box_size + i + side * (j + side * (k + side * std::size_t(c)));
      });
}

TEST_F(HostStorage, AViewPerBoxWithTheComponentFastest) {
  using View = Kokkos::View<double****, Kokkos::LayoutRight>;
  expect_right_results(
      [&] { return SameSum::Field(layout, view_per_box<View>(side, side, side, components), ghosts, mesh.centering); },
      [](auto b, int i, int j, int k, int c) {
        return b * box_size + c + components * (k + side * (j + side * std::size_t(i)));
      });
}

TEST_F(HostStorage, OneViewForAllBlocksWithRoomToSpare) {
  const Kokkos::View<double*****, Kokkos::LayoutRight> view(memory.data(), boxes + 1, components, side, side, side);
  expect_right_results(
      [&] { return SameSum::Field(layout, view, ghosts, mesh.centering, "bckji"); },
      [](auto b, int i, int j, int k, int c) { return i + side * (j + side * (k + side * (c + components * b))); });
}

TEST_F(HostStorage, OneViewWithTheBoxFastest) {
  const Kokkos::View<double*****, Kokkos::LayoutLeft> view(memory.data(), boxes, side, side, side, components);
  expect_right_results(
      [&] { return SameSum::Field(layout, view, ghosts, mesh.centering); },
      [&](auto b, int i, int j, int k, int c) { return b + boxes * (i + side * (j + side * (k + side * c))); });
}

TEST_F(HostStorage, StridedViewsWithYFastest) {
  const Kokkos::LayoutStride strides(side, std::size_t{2} * side, side, 2, side, std::size_t{2} * side * side,
                                     components, box_size / components);
  expect_right_results(
      [&] {
        return SameSum::Field(layout, view_per_box<Kokkos::View<double****, Kokkos::LayoutStride>>(strides), ghosts,
                              mesh.centering);
      },
      [](auto b, int i, int j, int k, int c) {
        return b * box_size + 2 * (j + side * (i + side * (k + side * std::size_t(c))));
      });
}

TEST_F(HostStorage, PointersWhoseOrderDiffersFromBoxToBox) {
  constexpr std::int64_t plane = std::int64_t{side} * side;
  std::vector<SameSum::BoxData<double, 3>> data;
  for (std::size_t b = 0; b < boxes; ++b) {
    double* first = memory.data() + b * box_size;
    const bool is_reversed = layout.local_boxes()[b] % 2 == 1;
    data.push_back({is_reversed ? first + (side - 1) : first,
                    {is_reversed ? plane : 1, side, is_reversed ? -1 : plane},
                    ghosts,
                    components,
                    plane * side});
  }
  expect_right_results([&] { return SameSum::Field(layout, data, mesh.centering); },
                       [&](auto b, int i, int j, int k, int c) {
                         return data[b].first - memory.data() + i * data[b].strides[0] + j * data[b].strides[1] +
                                k * data[b].strides[2] + c * data[b].component_stride;
                       });
}

}  // namespace
}  // namespace Tests
