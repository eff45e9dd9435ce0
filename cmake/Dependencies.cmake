# A parent project may have built Kokkos and Kokkos Kernels itself.
if(NOT TARGET Kokkos::kokkos)
  find_package(Kokkos REQUIRED)
  # Kokkos's own version check would refuse a newer major version.
  if(Kokkos_VERSION VERSION_LESS 4.5)
    message(FATAL_ERROR "SameSum needs Kokkos 4.5 or newer, but ${Kokkos_DIR} has ${Kokkos_VERSION}.")
  endif()
endif()

if(NOT TARGET Kokkos::kokkoskernels AND NOT TARGET KokkosKernels::all_libs)
  find_package(KokkosKernels REQUIRED)
endif()
if(TARGET Kokkos::kokkoskernels)
  set(SAMESUM_KOKKOS_KERNELS Kokkos::kokkoskernels)
else()
  set(SAMESUM_KOKKOS_KERNELS KokkosKernels::all_libs)
endif()

set(MPI_CXX_SKIP_MPICXX ON CACHE BOOL "SameSum uses MPI's C interface")
find_package(MPI REQUIRED COMPONENTS CXX)
