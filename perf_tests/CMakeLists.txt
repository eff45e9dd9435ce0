option(SAMESUM_BENCH_AMREX "Time AMReX's SumBoundary beside ours" OFF)
find_package(benchmark REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "Amrex.cpp$")
samesum_add_program(samesum-bench ${sources})
target_link_libraries(samesum-bench PRIVATE benchmark::benchmark)

if(SAMESUM_BENCH_AMREX)
  enable_language(C)  # AMReX's package looks for OpenMP in C too
  find_package(AMReX REQUIRED COMPONENTS 3D)
  # On its own, since an AMReX without MPI defines MPI's names itself.
  add_library(samesum_bench_amrex OBJECT Amrex.cpp)
  target_compile_features(samesum_bench_amrex PRIVATE cxx_std_20)
  target_include_directories(samesum_bench_amrex PRIVATE "${PROJECT_SOURCE_DIR}/src")
  target_link_libraries(samesum_bench_amrex PRIVATE AMReX::amrex_3d)
  samesum_set_warnings(samesum_bench_amrex)
  target_link_libraries(samesum-bench PRIVATE samesum_bench_amrex)
  target_compile_definitions(samesum-bench PRIVATE SAMESUM_BENCH_AMREX)
endif()
