#!/usr/bin/env bash
# Installs conda-forge's AMReX into .deps/amrex, for -DSAMESUM_WITH_AMREX=ON -DCMAKE_PREFIX_PATH=$PWD/.deps/amrex.
set -euo pipefail

prefix=$(cd "$(dirname "$0")/.." && pwd)/.deps/amrex
[[ ! -f $prefix/ready ]] || exit 0
command -v micromamba >/dev/null || { echo "error: this needs micromamba; install it first" >&2 && exit 1; }
rm -rf "$prefix"
micromamba create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge amrex=26.10
# Its SIMD option asks for a library that the package does not bring.
sed -i '/#define AMREX_USE_SIMD/d' "$prefix"/include/AMReX_Config_*D.H
sed -i '/find_dependency(vir-simd/d; s/vir-simd::vir-simd;//' "$prefix"/lib/cmake/AMReX/AMReX{Config,Targets}.cmake
touch "$prefix/ready"
