# A user's project. WAY says how it gets SameSum, and SOURCE where from.
cmake_minimum_required(VERSION 3.22)
project(UsesSameSum LANGUAGES CXX)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

if(WAY STREQUAL "fetch")
  include(FetchContent)
  FetchContent_Declare(SameSum GIT_REPOSITORY "${SOURCE}" GIT_TAG "${COMMIT}")
  FetchContent_MakeAvailable(SameSum)
elseif(WAY STREQUAL "subdirectory")
  find_package(Kokkos REQUIRED)
  add_subdirectory("${SOURCE}" samesum)
else()
  find_package(SameSum 0.1 REQUIRED)
endif()

add_executable(minimal minimal.cpp)
target_link_libraries(minimal PRIVATE SameSum::SameSum)

enable_testing()
samesum_add_ensemble_test(reproducible RANKS 1 2 THREADS 1 COMMAND minimal)
