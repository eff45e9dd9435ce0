find_package(CLI11 2 REQUIRED)
find_package(nlohmann_json 3 REQUIRED)

# It reads a few plain headers of the library, and links neither Kokkos nor MPI.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "Main.cpp$")
add_library(samesum_ensemble_parts STATIC ${sources})
target_compile_features(samesum_ensemble_parts PUBLIC cxx_std_20)
target_include_directories(samesum_ensemble_parts PUBLIC "${PROJECT_SOURCE_DIR}/src" "${PROJECT_SOURCE_DIR}/tools")
target_link_libraries(samesum_ensemble_parts PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json)
samesum_set_warnings(samesum_ensemble_parts)

# Whether to run as root stays the user's choice.
file(STRINGS "${PROJECT_SOURCE_DIR}/scripts/shared-cores.env" shared_cores REGEX "^[A-Z]")
list(FILTER shared_cores EXCLUDE REGEX "AS_ROOT")
list(JOIN shared_cores " " shared_cores)
file(CONFIGURE OUTPUT Built.hpp CONTENT [[
#pragma once

inline constexpr const char* samesum_version = "@PROJECT_VERSION@";
inline constexpr const char* shared_cores_variables = "@shared_cores@";
]] @ONLY)
target_include_directories(samesum_ensemble_parts PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")

add_executable(samesum-ensemble Main.cpp)
add_executable(SameSum::ensemble ALIAS samesum-ensemble)
set_target_properties(samesum-ensemble PROPERTIES EXPORT_NAME ensemble)
target_link_libraries(samesum-ensemble PRIVATE samesum_ensemble_parts)
samesum_set_warnings(samesum-ensemble)
