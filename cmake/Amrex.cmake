# The target samesum_amrex, for the tests and benchmarks that run beside AMReX.
enable_language(C)  # AMReX's package looks for OpenMP and MPI in C too
find_package(AMReX REQUIRED COMPONENTS 3D PARTICLES)
add_library(samesum_amrex INTERFACE)
target_link_libraries(samesum_amrex INTERFACE AMReX::amrex_3d)
