// usage: samesum-tests [--soak CASES FIRST_ROUND] [GoogleTest's options]
// Every test runs on all ranks, and uses EXPECT and not ASSERT so that no rank leaves a collective call out.
#include <gtest/gtest.h>
#include <mpi.h>

#include <iostream>

#include "common/Runtime.hpp"
#include "support/MessageSpy.hpp"
#include "support/Soak.hpp"

namespace {

class FailurePrinter : public ::testing::EmptyTestEventListener {
  void OnTestPartResult(const ::testing::TestPartResult& result) override {
    if (result.failed()) std::cerr << "rank " << Examples::world_rank() << ": " << result;
  }
};

int run_on_all_ranks() {
  int status = RUN_ALL_TESTS();
  MPI_Allreduce(MPI_IN_PLACE, &status, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
  return status;
}

/// Compares new random cases with their plain definitions, under random delays, until there have been enough.
int soak(std::int64_t cases, std::uint64_t first_round) {
  using Tests::Soak;
  if (GTEST_FLAG_GET(filter) == "*")
    GTEST_FLAG_SET(filter,
                   "*FixedOrder*:*OwnersValue:*TheirDefinitions:*PatchesAndLeaves:*OnEveryLevel:*SinksAreExact*:*"
                   "InAnyOrder:*FromItsOwner");
  const Tests::MessageSpy delays(100);
  for (Soak::round = first_round; Soak::cases < cases; ++Soak::round) {
    const std::int64_t before = Soak::cases;
    if (run_on_all_ranks() != 0) throw std::runtime_error("the soak failed in round " + std::to_string(Soak::round));
    if (Soak::cases == before) throw std::runtime_error("the filter has no test of random cases");
    if (Examples::world_rank() == 0)
      std::cout << "round " << Soak::round << ": " << Soak::cases << " cases have passed" << std::endl;
  }
  return 0;
}

}  // namespace

int main(int argc, char** argv) {
  return Examples::run_program(argc, argv, [&] {
    ::testing::InitGoogleTest(&argc, argv);
    const bool soaks = argc == 4 && std::string_view(argv[1]) == "--soak";
    if (argc > 1 && !soaks)
      throw std::runtime_error("usage: samesum-tests [--soak CASES FIRST_ROUND] [GoogleTest's options]");
    if (Examples::world_rank() != 0 || soaks) {
      auto& listeners = ::testing::UnitTest::GetInstance()->listeners();
      delete listeners.Release(listeners.default_result_printer());
      listeners.Append(new FailurePrinter);
    }
    return soaks ? soak(std::stoll(argv[2]), std::stoull(argv[3])) : run_on_all_ranks();
  });
}
