from spack.package import CMakePackage, depends_on, license, variant, version


class Samesum(CMakePackage):
    """Reproducible ghost-cell sums, particle deposits and reductions, on Kokkos and MPI."""

    # It is built from a checkout, by `spack dev-build`.
    has_code = False

    license("BSD-3-Clause")
    version("0.1.0")

    variant("ensemble", default=True, description="Build samesum-ensemble")

    depends_on("cxx", type="build")
    depends_on("cmake@3.22:", type="build")
    depends_on("mpi")
    depends_on("kokkos@4.5: cxxstd=20")
    depends_on("kokkos-kernels")
    depends_on("cli11@2:", type="build", when="+ensemble")
    depends_on("nlohmann-json@3:", type="build", when="+ensemble")

    def cmake_args(self) -> list[str]:
        arguments: list[str] = [self.define_from_variant("SAMESUM_BUILD_ENSEMBLE", "ensemble")]
        arguments += [self.define(f"SAMESUM_BUILD_{part}", False) for part in ("EXAMPLES", "TESTS", "BENCHMARKS")]
        if self.spec.satisfies("^kokkos+cuda+wrapper"):
            arguments.append(self.define("CMAKE_CXX_COMPILER", self["kokkos"].kokkos_cxx))
        return arguments
