// What a Recorder writes, as samesum-ensemble reads it.
#include <unistd.h>

#include <filesystem>
#include <set>

#include "common/Runtime.hpp"
#include "ensemble/Log.hpp"
#include "support/Checks.hpp"
#include "support/ExactSum.hpp"
#include "support/HostBoxes.hpp"

namespace Tests {
namespace {

class Recording : public ::testing::Test {
 protected:
  Recording() {
    int process = getpid();
    MPI_Bcast(&process, 1, MPI_INT, 0, MPI_COMM_WORLD);
    path = std::filesystem::temp_directory_path() / SameSum::Impl::text("samesum-", process, "-", ++count, ".jsonl");
    if (Examples::world_rank() == 0) setenv("SAMESUM_LOG", path.c_str(), 1);
  }
  ~Recording() override {
    unsetenv("SAMESUM_LOG");
    MPI_Barrier(MPI_COMM_WORLD);
    std::remove(path.c_str());
  }

  [[nodiscard]] Ensemble::Log read() const {
    MPI_Barrier(MPI_COMM_WORLD);
    Ensemble::Log log = Ensemble::read_logs(path).back();
    MPI_Barrier(MPI_COMM_WORLD);
    return log;
  }

  static inline int count = 0;
  std::string path;
};

TEST_F(Recording, PlacesEachPointOfAFieldInItsBlock) {
  Random random(1);
  TestMesh mesh = TestMesh::cube(19, 7);
  mesh.periodic[1] = false;
  mesh.centering = {SameSum::Centering::node(), SameSum::Centering::cell()};
  mesh.make_holes(random, 9);
  const auto values = mesh.filled<double>([&] { return random.rough(200); });
  const DeviceBoxes<double, 3> boxes(mesh, values);
  const auto field = boxes.field(mesh.centering);
  SameSum::Recorder(MPI_COMM_WORLD).record(Exec(), "rho", -7, field);

  const auto block_of = [](std::int64_t index) {
    int block = 7;
    while (block * 19 / 8 > index) --block;
    return block;
  };
  std::vector<std::vector<double>> by_block(512);
  std::set<double> all;
  for (const auto& [where, copy] : mesh.owners_of_points()) {
    const Index& point = where.second;
    all.insert(by_block[block_of(point[0]) + 8 * block_of(point[1]) + 64 * block_of(point[2])].emplace_back(
        values[copy.box][copy.place]));
  }
  const Ensemble::Log log = read();
  ASSERT_EQ(log.fault, "");
  const Ensemble::Details details = Ensemble::details_of(log, log.checkpoints.at(0));
  EXPECT_EQ(log.checkpoints[0].step, -7);
  EXPECT_EQ(log.checkpoints[0].fingerprint, to_string(SameSum::fingerprint(Exec(), field)));
  EXPECT_EQ(std::stod(details.sum), SameSum::sum(Exec(), field));
  EXPECT_EQ(std::stod(details.least), *all.begin());
  EXPECT_EQ(std::stod(details.greatest), *all.rbegin());
  for (int block = 0; block < 512; ++block)
    EXPECT_DOUBLE_EQ(static_cast<double>(details.blocks.at(block).sum.minus({})), exact_sum<double>(by_block[block]))
        << block;
}

TEST_F(Recording, KeepsSumsUnroundedAndLabelsAsTheyAre) {
  const std::string label = "\"q\" \\ \n\t \xc3\xa9";
  const auto own = [](const auto& values) {
    return to_device(Examples::world_rank() == 0 ? values : decltype(values){});
  };
  {
    SameSum::Recorder recorder(MPI_COMM_WORLD);
    recorder.record(Exec(), label, 0, own(std::vector{-1e300, 0x1p-1074}));
    recorder.record("\xff", 1, -1e300);
    recorder.record(Exec(), "particles", 2,
                    SameSum::Attributes(own(std::vector{-1e300, 0.25}), own(std::vector{-3, 5})));
    recorder.record(Exec(), "wild", 3, own(std::vector<float>{NAN, -0.0F, 0}));
    recorder.record(Exec(), "integers", 4, own(std::vector<short>{-5, 2}));
    EXPECT_NE(read().fault.find("stops early"), std::string::npos);
  }
  SameSum::Recorder(MPI_COMM_WORLD).record("later", 5, HUGE_VAL);
  const Ensemble::Log log = read();
  ASSERT_EQ(log.fault, "");
  const auto details = [&](int n) { return Ensemble::details_of(log, log.checkpoints.at(n)); };
  EXPECT_EQ(log.checkpoints[0].label, label);
  EXPECT_EQ(details(0).exact_sum.minus(details(1).exact_sum), 0x1p-1074);
  EXPECT_EQ(details(2).exact_sum.minus(details(1).exact_sum), 2.25);
  EXPECT_EQ(details(2).greatest, "5");
  EXPECT_EQ(details(3).sum + details(3).least + details(3).greatest, "nan-00");
  EXPECT_EQ(details(4).sum + details(4).least, "-3-5");
  EXPECT_EQ(details(5).sum, "inf");
}

TEST_F(Recording, TakesSeveralRecordersAtOnce) {
  {
    SameSum::Recorder first(MPI_COMM_WORLD);
    SameSum::Recorder second(MPI_COMM_WORLD);
    second.record("second", 0, 2);
    first.record("first", 0, 1);
  }
  const Ensemble::Log log = read();
  EXPECT_EQ(log.fault, "");
  EXPECT_EQ(log.checkpoints.size(), 2U);
  EXPECT_EQ(log.ranks, Examples::world_size());
}

TEST_F(Recording, IsNotWholeAfterAnExceptionAndRefusesABadPath) {
  EXPECT_TRUE(refuses<std::runtime_error>("planted", [] {
    SameSum::Recorder recorder(MPI_COMM_WORLD);
    recorder.record("x", 0, 1);
    throw std::runtime_error("planted");
  }));
  EXPECT_NE(read().fault.find("stops early"), std::string::npos);
  setenv("SAMESUM_LOG", (path + "/below a file").c_str(), 1);
  EXPECT_TRUE(refuses("cannot write", [] { SameSum::Recorder{MPI_COMM_WORLD}; }));
  setenv("SAMESUM_LOG", "", 1);
  EXPECT_FALSE(SameSum::Recorder(MPI_COMM_WORLD).is_on());
}

}  // namespace
}  // namespace Tests
