// The same particles in the storage of real host codes must give the same bits.
#include "common/Runtime.hpp"
#include "support/Checks.hpp"
#include "support/PlainDeposit.hpp"

namespace Tests {

/// Structs of arrays of 16 floats, with holes whose contents are wild. It has no members, so it needs traits.
struct Slices {
  struct Slice {
    float position[2][16];
    float weight[16];
    bool is_used[16];
  };
  const Slice* slices;
  std::size_t slots;
};

}  // namespace Tests

template <>
struct SameSum::ParticleTraits<Tests::Slices> {
  static std::size_t size(const Tests::Slices& list) { return list.slots; }
  static KOKKOS_FUNCTION bool is_active(const Tests::Slices& list, std::int64_t i) {
    return list.slices[i / 16].is_used[i % 16];
  }
  static KOKKOS_FUNCTION float position(const Tests::Slices& list, std::int64_t i, int d) {
    return list.slices[i / 16].position[d][i % 16];
  }
  static KOKKOS_FUNCTION float weight(const Tests::Slices& list, std::int64_t i, int /*component*/) {
    return list.slices[i / 16].weight[i % 16];
  }
};

namespace Tests {
namespace {

struct Record {
  int cell[2];
  float offset[2];
  float weight;

  [[nodiscard]] float position(int d) const { return static_cast<float>(cell[d]) + offset[d]; }
};

struct Records {
  Kokkos::View<Record*> records;

  [[nodiscard]] std::size_t size() const { return records.size(); }
  [[nodiscard]] KOKKOS_FUNCTION SameSum::CellPosition position(std::int64_t i, int d) const {
    return {records(i).cell[d], records(i).offset[d]};
  }
  [[nodiscard]] KOKKOS_FUNCTION float weight(std::int64_t i, int /*component*/) const { return records(i).weight; }
};

class ParticleStorage : public ::testing::Test {
 protected:
  ParticleStorage() {
    Random random(1);
    for (int box = 0; box < 4; ++box) {
      std::vector<Record> records(700);
      for (Record& record : records) {
        for (int d = 0; d < 2; ++d) {
          record.cell[d] = random.between(mesh.boxes[box].lo[d], mesh.boxes[box].hi[d]);
          record.offset[d] = static_cast<float>(random.between(0, 1023)) / 1024;
        }
        record.weight = random.between(0, 9) == 0 ? 0x1p-140F : static_cast<float>(random.rough(2));
        plain.add_spline(2, {{-20, -20, 0}, {1, 1, 1}}, {record.position(0), record.position(1), 0}, 0, record.weight);
      }
      if (layout.owner(box) == Examples::world_rank()) by_box.push_back(records);
    }
  }

  static TestMesh four_squares() {
    TestMesh mesh{.dimensions = 2,
                  .domain = {{-20, -20, 0}, {19, 19, 0}},
                  .periodic = {true, true},
                  .boxes = {},
                  .owners = {0, 1, 2, 3},
                  .ghosts = 0};
    for (const int y : {-20, 0})
      for (const int x : {-20, 0}) mesh.boxes.push_back({{x, y, 0}, {x + 19, y + 19, 0}});
    return mesh;
  }

  /// `add(pending)` gives the particles.
  template <class Add>
  void expect_the_plain_result(const Add& add) const {
    const auto zeros = mesh.filled<double>([] { return 0; });
    for (const auto strategy : deposit_strategies) {
      const DeviceBoxes<double, 2> boxes(layout, zeros, 0, {});
      SameSum::DepositPlan plan(Exec(), layout, {{-20, -20}, {1, 1}}, SameSum::BSpline<2>{},
                                {.drift = 0, .strategy = strategy});
      auto pending = SameSum::start_deposit(Exec(), plan, boxes.field({}));
      add(pending);
      pending.finish();
      EXPECT_TRUE(same_bits(boxes.gather(), plain.result(mesh, zeros))) << SameSum::to_string(strategy);
    }
  }

  TestMesh mesh = four_squares();
  SameSum::Layout<2> layout = mesh.layout<2>();
  PlainDeposit plain{mesh, {{}}};
  std::vector<std::vector<Record>> by_box;
};

TEST_F(ParticleStorage, StructsWithCellsAndOffsetsInTilesOfBoxes) {
  std::vector<SameSum::InBox<Records>> tiles;
  for (std::size_t local = 0; local < by_box.size(); ++local)
    for (const auto& [first, last] : {std::pair(0, 650), {650, 650}, {650, 700}})
      tiles.push_back({layout.local_boxes()[local],
                       {to_device(std::vector(by_box[local].begin() + first, by_box[local].begin() + last))}});
  std::reverse(tiles.begin(), tiles.end());
  expect_the_plain_result([&](auto& pending) { pending.add(tiles); });
}

TEST_F(ParticleStorage, SlicesWithMaskedHoles) {
  std::vector<Slices::Slice> slices;
  std::size_t slots = 0;
  for (const auto& records : by_box) {
    for (const Record& record : records) {
      for (const bool is_used : {false, true}) {
        if (slots % 16 == 0) slices.emplace_back();
        const auto lane = slots++ % 16;
        for (int d = 0; d < 2; ++d) slices.back().position[d][lane] = is_used ? record.position(d) : NAN;
        slices.back().weight[lane] = is_used ? record.weight : NAN;
        slices.back().is_used[lane] = is_used;
      }
    }
  }
  const auto memory = to_device(slices);
  expect_the_plain_result([&](auto& pending) { pending.add(Slices{memory.data(), slots}); });
}

TEST_F(ParticleStorage, AnArrayPerDirectionInSeveralSpecies) {
  std::array<std::array<std::vector<float>, 3>, 2> species;
  for (const auto& records : by_box) {
    for (const Record& record : records) {
      auto& columns = species[record.weight > 0 ? 1 : 0];
      for (int c = 0; c < 3; ++c) columns[c].push_back(c < 2 ? record.position(c) : record.weight);
    }
  }
  expect_the_plain_result([&](auto& pending) {
    for (const auto& columns : species)
      pending.add(SameSum::Particles(std::array{to_device(columns[0]), to_device(columns[1])}, to_device(columns[2])));
  });
}

/// Particles all over a line of 2^16 cells, in no order. They take no memory.
struct Scattered {
  std::int64_t first;
  std::int64_t count;

  [[nodiscard]] std::size_t size() const { return count; }
  [[nodiscard]] KOKKOS_FUNCTION double position(std::int64_t i, int /*direction*/) const {
    return static_cast<std::uint32_t>((first + i) * 2654435761U) * 0x1p-16;
  }
  [[nodiscard]] KOKKOS_FUNCTION double weight(std::int64_t i, int component) const {
    return 1.0 / static_cast<double>(3 + component + (first + i) % 11);
  }
};

TEST(Traits, AHugeListInNoOrderEqualsItsPieces) {
  constexpr std::int64_t count = 40'000'000;
  const SameSum::Layout<1> layout(MPI_COMM_WORLD, {{0}, {65535}}, {true}, {{{0}, {65535}}}, {0});
  SameSum::DepositPlan plan(Exec(), layout, {{0}, {1}}, SameSum::BSpline<1>{});
  const auto in_pieces = [&](std::int64_t pieces) {
    const DeviceBoxes<double, 1> boxes(layout, {std::vector<double>(2 << 16)}, 0, {}, 2);
    auto pending = SameSum::start_deposit(Exec(), plan, boxes.field({}));
    for (std::int64_t piece = 0; piece < pieces * std::ssize(layout.local_boxes()); ++piece)
      pending.add(Scattered{piece * count / pieces, count / pieces});
    pending.finish();
    return boxes.gather();
  };
  const auto whole = in_pieces(1);
  EXPECT_GT(whole[0].back(), 1);
  EXPECT_TRUE(same_bits(whole, in_pieces(8)));
}

}  // namespace
}  // namespace Tests
