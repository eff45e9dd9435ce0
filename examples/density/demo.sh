#!/usr/bin/env bash
# usage: demo.sh PROGRAM PICTURE [options of samesum-density]
# Runs one deposit in several ways. Fails unless every deterministic run has the same bits.
set -euo pipefail

program=$1 picture=$2
shift 2
set -a
# shellcheck source=/dev/null
. "$(dirname "$0")/../../scripts/shared-cores.env"
set +a
# The table varies these itself, so a choice of one means a single run.
for argument in "$@"; do
  case ${argument%%=*} in --op | --box | --shuffle | --save | --compare | --png | --help) exec "$program" "$@" ;; esac
done
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# Ranks, threads, box size, and a seed for the particles' order.
runs=("1 1 16 0" "1 2 64 1" "2 1 16 2" "3 1 8 3" "5 2 21 4")
row='%-13s %5s %7s %4s %-9s %-16s %s\n'
status=0
for op in deterministic atomic; do
  reference=(--save "$scratch/$op")
  for run in "${runs[@]}"; do
    read -r ranks threads box seed <<<"$run"
    output=$(OMP_NUM_THREADS=$threads "${MPIEXEC:-mpiexec}" -n "$ranks" "$program" --op "$op" --box "$box" --shuffle "$seed" \
      "${reference[@]}" --png "$picture" "$@" </dev/null)
    if [[ $op == deterministic && ${reference[0]} == --save ]]; then
      printf '\n%s\n\n' "${output%%, [0-9]* boxes*}"
      # shellcheck disable=SC2059 # the format is our own
      printf "$row" op ranks threads box order checksum "cells unlike the op's first run"
    fi
    checksum=$(awk '$1 == "deposit" { print $3 }' <<<"$output")
    differing=$(awk '$1 == "differing" { print $2 }' <<<"$output")
    order=shuffled
    ((seed != 0)) || order=given
    # shellcheck disable=SC2059
    printf "$row" "$op" "$ranks" "$threads" "$box" "$order" "$checksum" "${differing:--}"
    [[ $op == atomic || ${differing:-0} == 0 ]] || status=1
    reference=(--compare "$scratch/$op")
  done
done

printf '\n%s shows the density, beside the cells where two atomic runs differ.\n' "$picture"
((status == 0)) || echo "error: the deterministic runs differ" >&2
exit "$status"
