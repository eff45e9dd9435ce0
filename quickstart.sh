#!/usr/bin/env bash
# ./quickstart.sh         gets the dependencies, builds the demo and runs it
# ./quickstart.sh build   builds everything, programs into build/bin
# ./quickstart.sh test    builds everything and runs the tests
#
# Further arguments go to the demo, or for build and test to CMake. A Kokkos that CMake finds (through
# CMAKE_PREFIX_PATH or Kokkos_ROOT) is used; otherwise Debian's is unpacked into .deps.
set -euo pipefail

root=$(cd "$(dirname "$0")" && pwd)
build=$root/build
command=demo
case ${1-} in
  demo | build | test) command=$1 && shift ;;
  -h | --help) sed -n '2,7s/^# \?//p' "$0" && exit ;;
  '' | --*) ;;
  *) echo "unknown command '$1': use demo, build or test" >&2 && exit 2 ;;
esac

install_packages() {
  local packages=(make libcli11-dev libpng-dev libgtest-dev libbenchmark-dev libmpfr-dev nlohmann-json3-dev)
  command -v "${CXX:-c++}" >/dev/null || packages+=(g++)
  command -v cmake >/dev/null || packages+=(cmake)
  command -v mpicxx >/dev/null || packages+=(libopenmpi-dev openmpi-bin)
  "$root/scripts/system-packages.sh" "${packages[@]}"
}

# Prints those of Kokkos and KokkosKernels that CMake finds in a usable version.
installed_kokkos() {
  local probe
  probe=$(mktemp -d)
  cmake -S "$root/cmake/probe" -B "$probe" "$@" 2>&1 | sed -n 's/^-- usable: //p' || true
  rm -rf "$probe"
}

configure() {
  local toolchain=() found
  if [[ ! -f $build/CMakeCache.txt || ! (-f $build/Makefile || -f $build/build.ninja) ]]; then
    rm -rf "$build/CMakeCache.txt" "$build/CMakeFiles" # left by a failed attempt
    found=$(installed_kokkos "$@")
    if [[ $found != *KokkosKernels* ]]; then
      local flavour=openmp
      [[ -z $found ]] || flavour=kernels
      "$root/scripts/unpack-kokkos.sh" "$flavour"
      toolchain=(--toolchain "$root/.deps/$flavour/toolchain.cmake")
    fi
    cmake -S "$root" -B "$build" --log-level=WARNING "${toolchain[@]}" "$@"
  else
    # The unpacked Kokkos may have been deleted since.
    found=$(sed -n 's|^CMAKE_TOOLCHAIN_FILE:.*/\.deps/\([a-z]*\)/toolchain\.cmake$|\1|p' "$build/CMakeCache.txt")
    [[ -z $found ]] || "$root/scripts/unpack-kokkos.sh" "$found"
    cmake -S "$root" -B "$build" --log-level=WARNING "$@"
  fi
}

install_packages
jobs=${CMAKE_BUILD_PARALLEL_LEVEL:-$(env -u OMP_NUM_THREADS nproc 2>/dev/null || getconf _NPROCESSORS_ONLN)}
if [[ $command == demo ]]; then
  configure
  cmake --build "$build" --parallel "$jobs" --target samesum-density samesum-ensemble
  "$root/examples/density/demo.sh" "$build/bin/samesum-ensemble" "$build/bin/samesum-density" "$build/density.png" "$@"
else
  configure "$@"
  cmake --build "$build" --parallel "$jobs"
  [[ $command == build ]] || ctest --test-dir "$build" --output-on-failure
fi
