# What the examples, the benchmarks and the tests share.
add_library(samesum_common STATIC common/AmrexFiles.cpp common/Runtime.cpp)
target_include_directories(samesum_common PUBLIC "${CMAKE_CURRENT_SOURCE_DIR}")
target_link_libraries(samesum_common PUBLIC SameSum::SameSum)
samesum_set_warnings(samesum_common)

function(samesum_add_program name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE samesum_common)
  samesum_set_warnings(${name})
endfunction()

if(NOT SAMESUM_BUILD_EXAMPLES)
  return()
endif()
find_package(CLI11 2 REQUIRED)
find_package(PNG REQUIRED)

add_executable(samesum-minimal minimal.cpp)
target_link_libraries(samesum-minimal PRIVATE SameSum::SameSum)
samesum_set_warnings(samesum-minimal)

add_library(samesum_front_end STATIC common/CommandLine.cpp common/Picture.cpp)
target_link_libraries(samesum_front_end PUBLIC samesum_common CLI11::CLI11 PRIVATE PNG::PNG)
samesum_set_warnings(samesum_front_end)

function(samesum_add_example name folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  samesum_add_program(${name} ${sources})
  target_link_libraries(${name} PRIVATE samesum_front_end)
  # The program's own arithmetic must repeat too, and compilers differ in which products they fuse.
  if(CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang|IntelLLVM")
    target_compile_options(${name} PRIVATE -ffp-contract=off)
  endif()
  if(Kokkos_ENABLE_CUDA AND Kokkos_CXX_COMPILER_ID STREQUAL "NVIDIA")
    target_compile_options(${name} PRIVATE --fmad=false)
  endif()
endfunction()

samesum_add_example(samesum-density density)
samesum_add_example(samesum-two-stream two_stream)
samesum_add_example(samesum-advection advection)
