if(NOT SAMESUM_BUILD_ENSEMBLE)
  message(FATAL_ERROR "The tests need samesum-ensemble. Set SAMESUM_BUILD_ENSEMBLE=ON or SAMESUM_BUILD_TESTS=OFF.")
endif()
find_package(GTest REQUIRED)
find_package(nlohmann_json 3 REQUIRED)
find_path(MPFR_INCLUDE_DIR mpfr.h REQUIRED)
find_library(MPFR_LIBRARY mpfr REQUIRED)
find_library(GMP_LIBRARY gmp REQUIRED)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(samesum_test_support STATIC ${support_sources})
target_include_directories(samesum_test_support PUBLIC "${CMAKE_CURRENT_SOURCE_DIR}" PRIVATE "${MPFR_INCLUDE_DIR}")
target_link_libraries(samesum_test_support PUBLIC samesum_common PRIVATE "${MPFR_LIBRARY}" "${GMP_LIBRARY}")
samesum_set_warnings(samesum_test_support)

file(GLOB case_sources CONFIGURE_DEPENDS cases/*.cpp)
samesum_add_program(samesum-cases ${case_sources})
target_link_libraries(samesum-cases PRIVATE samesum_test_support nlohmann_json::nlohmann_json)

file(GLOB test_sources CONFIGURE_DEPENDS *.cpp)
samesum_add_program(samesum-tests ${test_sources})
target_link_libraries(samesum-tests PRIVATE samesum_test_support samesum_ensemble_parts GTest::gtest)

file(STRINGS "${PROJECT_SOURCE_DIR}/scripts/shared-cores.env" shared_cores REGEX "^[A-Z]")
function(samesum_add_mpi_test name ranks threads program)
  add_test(NAME ${name} COMMAND "${MPIEXEC_EXECUTABLE}" ${MPIEXEC_NUMPROC_FLAG} ${ranks} ${MPIEXEC_PREFLAGS}
                                "$<TARGET_FILE:${program}>" ${MPIEXEC_POSTFLAGS} ${ARGN})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${shared_cores};OMP_NUM_THREADS=${threads}" TIMEOUT 900)
endfunction()

# Tests with Huge in their name take minutes in a debug build, and gain nothing from more ranks.
samesum_add_mpi_test(unit_1_rank_1_thread 1 1 samesum-tests --gtest_filter=-*Huge*)
samesum_add_mpi_test(unit_1_rank_2_threads 1 2 samesum-tests --gtest_filter=-*Huge*)
samesum_add_mpi_test(unit_2_ranks_2_threads 2 2 samesum-tests --gtest_filter=-*Huge*)
samesum_add_mpi_test(unit_3_ranks_1_thread 3 1 samesum-tests --gtest_filter=-*Huge*)
samesum_add_mpi_test(unit_5_ranks_1_thread 5 1 samesum-tests --gtest_filter=-*Huge*)
samesum_add_mpi_test(huge 1 2 samesum-tests --gtest_filter=*Huge*)

samesum_add_mpi_test(soak 2 1 samesum-tests --soak 1 1)
samesum_add_program(samesum-lifetimes lifetimes/Main.cpp)
samesum_add_mpi_test(lifetimes 2 1 samesum-lifetimes)

samesum_add_program(samesum-subject ensemble/Subject.cpp)
add_test(NAME ensemble COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/ensemble/check.sh" "$<TARGET_FILE:samesum-ensemble>"
                               "$<TARGET_FILE:samesum-subject>" "${MPIEXEC_EXECUTABLE}")
samesum_add_ensemble_test(ensemble_arguments THREADS 1 BASELINE ensemble/format-1.jsonl
                          COMMAND samesum-subject brief 16 "" RANKS "a;b")
set_tests_properties(ensemble ensemble_arguments PROPERTIES ENVIRONMENT "${shared_cores}")

if(SAMESUM_WITH_AMREX)
  samesum_add_program(samesum-amrex-tests amrex/AdapterTests.cpp)
  target_include_directories(samesum-amrex-tests PRIVATE "${CMAKE_CURRENT_SOURCE_DIR}")
  target_link_libraries(samesum-amrex-tests PRIVATE samesum_amrex GTest::gtest)
  samesum_add_mpi_test(amrex_1_rank 1 2 samesum-amrex-tests)
  if(AMReX_MPI)
    samesum_add_mpi_test(amrex_3_ranks 3 1 samesum-amrex-tests)
  endif()
endif()

if(SAMESUM_BUILD_EXAMPLES)
  samesum_add_mpi_test(minimal 2 1 samesum-minimal)
  set_tests_properties(minimal PROPERTIES PASS_REGULAR_EXPRESSION "ghost 0.15000000000000002, first cell 0.15000000000000002")
  add_test(NAME demo COMMAND "${PROJECT_SOURCE_DIR}/examples/density/demo.sh" "$<TARGET_FILE:samesum-ensemble>"
                             "$<TARGET_FILE:samesum-density>"
                             "${CMAKE_CURRENT_BINARY_DIR}/density.png" --count 20000)
  set_tests_properties(demo PROPERTIES ENVIRONMENT "MPIEXEC=${MPIEXEC_EXECUTABLE}")

  samesum_add_ensemble_test(two_stream RANKS 1 2 3 4 THREADS 1 VARY box=16,37 BASELINE ensemble/two-stream.jsonl
                            COMMAND samesum-two-stream --box {box})
  samesum_add_ensemble_test(advection RANKS 1 2 3 COMMAND samesum-advection)
  samesum_add_ensemble_test(two_stream_atomic THREADS 1 COMMAND samesum-two-stream --op atomic --steps 100)
  samesum_add_ensemble_test(advection_atomic RANKS 1 3 THREADS 1 COMMAND samesum-advection --op atomic)
  samesum_add_ensemble_test(density_atomic THREADS 1 COMMAND samesum-density --op atomic --count 20000)
  set(atomic_forms two_stream_atomic advection_atomic density_atomic)
  set_tests_properties(${atomic_forms} PROPERTIES PASS_REGULAR_EXPRESSION "The runs first differ")
  set_tests_properties(two_stream advection ${atomic_forms} PROPERTIES ENVIRONMENT "${shared_cores}")
endif()
if(SAMESUM_BUILD_BENCHMARKS)
  samesum_add_mpi_test(benchmarks_run 2 1 samesum-bench --benchmark_min_time=0.001
    "--case=sum_boundary cells=12 box=5 ghost=3 comps=2" "--case=deposit cells=12 box=5 order=2 moved=10"
    "--case=fill_boundary cells=8 box=3" "--case=override_sync cells=8 box=3" "--case=parallel_add cells=8 box=3 walls=1"
    "--case=sum_fine_to_coarse cells=8 box=4" "--case=average_down cells=8 box=4 ratio=4" "--case=reflux cells=8 box=4"
    "--case=esirkepov cells=8 ppc=1" "--case=scatter_add n=5000 bins=3000" "--case=sum n=5000 spread=9"
    "--case=dot n=99 type=f32" "--case=inclusive_scan n=5000" "--case=reduce_by_key n=5000 run=3" "--case=allreduce n=99"
    "--case=fingerprint cells=12 box=5 comps=2" "--case=flat_deposit cells=20 box=8 comps=2" "--case=plan_share side=6 ranks=9"
    "--case=sum_boundary cells=30 box=7 dims=2 type=f32 sliver=2")
endif()
