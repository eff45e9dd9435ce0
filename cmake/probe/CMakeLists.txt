# Tells quickstart.sh what the user already has.
cmake_minimum_required(VERSION 3.22)
project(SameSumProbe LANGUAGES CXX)

find_package(Kokkos QUIET)
if(Kokkos_FOUND AND Kokkos_VERSION VERSION_GREATER_EQUAL 4.5)
  message(STATUS "usable: Kokkos")
  find_package(KokkosKernels QUIET)
  if(KokkosKernels_FOUND)
    message(STATUS "usable: KokkosKernels")
  endif()
endif()
