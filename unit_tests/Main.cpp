// Every test runs on all ranks, and uses EXPECT and not ASSERT so that no rank leaves a collective call out.
#include <gtest/gtest.h>
#include <mpi.h>

#include <iostream>

#include "common/Runtime.hpp"

namespace {

class FailurePrinter : public ::testing::EmptyTestEventListener {
  void OnTestPartResult(const ::testing::TestPartResult& result) override {
    if (result.failed()) std::cerr << "rank " << Examples::world_rank() << ": " << result;
  }
};

}  // namespace

int main(int argc, char** argv) {
  return Examples::run_program(argc, argv, [&] {
    ::testing::InitGoogleTest(&argc, argv);
    if (Examples::world_rank() != 0) {
      auto& listeners = ::testing::UnitTest::GetInstance()->listeners();
      delete listeners.Release(listeners.default_result_printer());
      listeners.Append(new FailurePrinter);
    }
    int status = RUN_ALL_TESTS();
    MPI_Allreduce(MPI_IN_PLACE, &status, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
    return status;
  });
}
