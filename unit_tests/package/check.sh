#!/usr/bin/env bash
# usage: check.sh BUILD [CMake options]
# Builds and runs a project outside the checkout in each way of getting SameSum. FetchContent sees the last commit.
set -euo pipefail

root=$(cd "$(dirname "$0")/../.." && pwd)
build=$(cd "$1" && pwd)
shift
options=("$@")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
set -a
# shellcheck source=/dev/null
. "$root/scripts/shared-cores.env"
set +a
mkdir "$scratch/user"
cp "$root/unit_tests/package/CMakeLists.txt" "$root/examples/minimal.cpp" "$scratch/user"

try() {
  echo "-- $1"
  local user=$scratch/build-$1
  cmake -S "$scratch/user" -B "$user" --log-level=WARNING "${options[@]}" "-DWAY=$1" "${@:2}" >/dev/null
  if grep '"command".*minimal.cpp' "$user/compile_commands.json" | grep -E -- ' -W(all|extra|shadow|error)| -f(no-fast-math|fp-contract)'; then
    echo "error: SameSum's flags reach the user's code" >&2 && exit 1
  fi
  cmake --build "$user" --parallel "$(env -u OMP_NUM_THREADS nproc)" >/dev/null
  ctest --test-dir "$user" --output-on-failure --no-tests=error
}

cmake --install "$build" --prefix "$scratch/first" >/dev/null
if grep -rE -- '-march|-W(all|extra)' "$scratch/first"/lib*/cmake; then echo "error: the package has our flags" >&2 && exit 1; fi
mv "$scratch/first" "$scratch/moved prefix"
try installed "-DSameSum_ROOT=$scratch/moved prefix"

cpack --config "$build/CPackConfig.cmake" -B "$scratch/packed" >/dev/null
mkdir "$scratch/unpacked"
tar -xf "$scratch"/packed/SameSum-*.tar.gz -C "$scratch/unpacked" --strip-components 1
try archive "-DSameSum_ROOT=$scratch/unpacked"

try fetch "-DSOURCE=file://$root" "-DCOMMIT=$(git -C "$root" rev-parse HEAD)"
try subdirectory "-DSOURCE=$root"
