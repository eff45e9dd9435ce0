find_package(benchmark REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/Amrex[A-Za-z]*.cpp$")
samesum_add_program(samesum-bench ${sources})
target_link_libraries(samesum-bench PRIVATE benchmark::benchmark)

if(SAMESUM_WITH_AMREX)
  # On its own, so that AMReX's flags do not reach the other benchmarks.
  add_library(samesum_bench_amrex OBJECT Amrex.cpp AmrexDeposit.cpp)
  target_link_libraries(samesum_bench_amrex PRIVATE samesum_amrex SameSum::SameSum)
  samesum_set_warnings(samesum_bench_amrex)
  target_link_libraries(samesum-bench PRIVATE samesum_bench_amrex)
  target_compile_definitions(samesum-bench PRIVATE SAMESUM_WITH_AMREX)
endif()
