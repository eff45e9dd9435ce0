file(GLOB_RECURSE sources CONFIGURE_DEPENDS SameSum/*.cpp)
add_library(SameSum ${sources})
add_library(SameSum::SameSum ALIAS SameSum)

target_compile_features(SameSum PUBLIC cxx_std_20)
target_include_directories(SameSum PUBLIC "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>"
                                          "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")
target_link_libraries(SameSum PUBLIC Kokkos::kokkos MPI::MPI_CXX PRIVATE ${SAMESUM_KOKKOS_KERNELS})
set_target_properties(SameSum PROPERTIES POSITION_INDEPENDENT_CODE ON)
samesum_set_warnings(SameSum)

# These follow the user's flags, so each operation in the library is rounded as it is written.
if(CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang|IntelLLVM")
  target_compile_options(SameSum PRIVATE -fno-fast-math -ffp-contract=off -fno-trapping-math -fno-math-errno)
endif()
