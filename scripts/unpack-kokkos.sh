#!/usr/bin/env bash
# Unpacks Kokkos and Kokkos Kernels from Debian's newer suites into .deps/FLAVOUR and writes
# .deps/FLAVOUR/toolchain.cmake. Nothing is installed: those packages would upgrade the C library.
#
#   openmp    the newest Kokkos, with OpenMP
#   serial    Trilinos's Kokkos, the oldest version that SameSum supports
#   kernels   only the Kokkos Kernels headers, for a Kokkos that is already there
#
# SAMESUM_DEBIAN_MIRROR overrides the mirror that apt is set up with.
set -euo pipefail

flavour=${1:?usage: unpack-kokkos.sh openmp|serial|kernels}
deps=$(cd "$(dirname "$0")/.." && pwd)/.deps
root=$deps/$flavour
[[ ! -f $root/toolchain.cmake ]] || exit 0

if ! command -v apt-get >/dev/null; then
  echo "Kokkos was not found, and it can only be fetched on Debian. Set CMAKE_PREFIX_PATH to where" \
    "Kokkos and Kokkos Kernels are installed." >&2
  exit 1
fi

# shellcheck disable=SC2016 # apt expands this format
system_mirror() { apt-get indextargets --no-release-info --format '$(RELEASE) $(REPO_URI)' | awk -v suite="$1" '$1 == suite { print $2; exit }'; }
# shellcheck source=/dev/null
mirror=${SAMESUM_DEBIAN_MIRROR:-$(system_mirror "$(. /etc/os-release && echo "$VERSION_CODENAME")")}
if [[ -z $mirror ]]; then
  echo "apt names no Debian mirror. Set SAMESUM_DEBIAN_MIRROR to one." >&2
  exit 1
fi

state=$(mktemp -d)
trap 'rm -rf "$state"' EXIT
mkdir -p "$state"/{lists/partial,cache/archives/partial,parts,debs}
for suite in sid experimental; do
  echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $suite main"
done >"$state/sources.list"
private=(-o "Dir::Etc::SourceList=$state/sources.list" -o "Dir::Etc::SourceParts=$state/parts"
  -o "Dir::State::Lists=$state/lists" -o "Dir::Cache=$state/cache" -o "APT::Sandbox::User=$(id -un)")

echo "Fetching Kokkos ($flavour) into .deps/$flavour"
apt-get "${private[@]}" -qq update

# The run-time package's name holds a version, which moves with the suite.
runtime_of() { apt-cache "${private[@]}" depends "$1/sid" | awk '$1 == "Depends:" && $2 ~ /kokkos/ { print $2 "/sid" }'; }
system_libraries=(libc6/sid libstdc++6/sid libgcc-s1/sid libgomp1/sid)
case $flavour in
  openmp) packages=(libkokkos-dev/sid "$(runtime_of libkokkos-dev)" "${system_libraries[@]}"
    libtrilinos-kokkos-kernels-dev/experimental) ;;
  serial) packages=(libtrilinos-kokkos-dev/sid "$(runtime_of libtrilinos-kokkos-dev)" "${system_libraries[@]}"
    libtrilinos-kokkos-kernels-dev/sid) ;;
  kernels) packages=(libtrilinos-kokkos-kernels-dev/experimental) ;;
  *)
    echo "unknown flavour '$flavour': use openmp, serial or kernels" >&2
    exit 2
    ;;
esac
(cd "$state/debs" && apt-get "${private[@]}" -qq download "${packages[@]}")

rm -rf "$root"
mkdir -p "$root"
for package in "$state"/debs/*.deb; do
  if [[ ${package##*/} == *kokkos* ]]; then dpkg -x "$package" "$root"; else dpkg -x "$package" "$root/runtime"; fi
done
libraries=$(dirname "$(find "$root/usr/lib" -maxdepth 2 -name cmake)")

# The packaged Kokkos Kernels library belongs to another Kokkos, so only its headers are used.
sed -i '/ETI_SPEC_AVAIL\|ETI_SPEC_DECL/{/^ *#/!d}' "$root"/usr/include/trilinos/generated_specializations_hpp/*
rm -rf "$libraries"/cmake/KokkosKernels/* "$libraries"/libtrilinos_kokkoskernels.so
cat >"$libraries/cmake/KokkosKernels/KokkosKernelsConfig.cmake" <<'CMAKE'
if(NOT TARGET KokkosKernels::all_libs)
  get_filename_component(_headers "${CMAKE_CURRENT_LIST_DIR}/../../../../include/trilinos" ABSOLUTE)
  add_library(KokkosKernels::all_libs INTERFACE IMPORTED)
  set_target_properties(KokkosKernels::all_libs PROPERTIES
    INTERFACE_INCLUDE_DIRECTORIES "${_headers}" INTERFACE_LINK_LIBRARIES Kokkos::kokkos)
endif()
CMAKE

toolchain() {
  # shellcheck disable=SC2016 # CMake expands these
  echo 'list(APPEND CMAKE_PREFIX_PATH "${CMAKE_CURRENT_LIST_DIR}/usr")'
  [[ $flavour != kernels ]] || return 0
  # Programs start through the unpacked loader, which matches the C library that Kokkos was built for.
  local loader
  loader=$(find "$root/runtime" -type f -name 'ld-linux*')
  echo "set(CMAKE_EXE_LINKER_FLAGS_INIT [[\"-Wl,--dynamic-linker=$loader\" \"-Wl,-rpath,${loader%/*}:$libraries\"" \
    "-Wl,--disable-new-dtags -Wl,--allow-shlib-undefined]])"
  # Debian's Kokkos names no architecture, which would leave its SIMD types scalar.
  local features simd=
  features=$("${CXX:-c++}" -march=native -dM -E -x c++ /dev/null)
  if [[ $features == *__AVX512DQ__* ]]; then
    simd=-DKOKKOS_ARCH_AVX512XEON
  elif [[ $features == *__AVX2__* ]]; then
    simd=-DKOKKOS_ARCH_AVX2
  fi
  echo "set(CMAKE_CXX_FLAGS_INIT \"-march=native $simd\")"
}
if [[ $flavour != kernels ]]; then
  # shellcheck disable=SC2016 # CMake expands this
  sed -i 's|"/usr/include/kokkos"|"${_IMPORT_PREFIX}/include/kokkos"|' "$libraries/cmake/Kokkos/KokkosTargets.cmake"
  # The package names these archives but leaves them out. They hold no code.
  for name in algorithms simd; do printf '!<arch>\n' >"$libraries/libkokkos$name.a"; done
fi
toolchain >"$root/toolchain.new"
mv "$root/toolchain.new" "$root/toolchain.cmake"
