#!/usr/bin/env bash
# usage: demo.sh ENSEMBLE PROGRAM PICTURE [options of samesum-density]
# Runs one deposit as two ensembles. Fails unless every deterministic run has the same bits.
set -euo pipefail

ensemble=$1 program=$2 picture=$3
shift 3
set -a
# shellcheck source=/dev/null
. "$(dirname "$0")/../../scripts/shared-cores.env"
set +a
# The ensembles vary these themselves, so a choice of one means a single run.
for argument in "$@"; do
  case ${argument%%=*} in --op | --box | --shuffle | --save | --compare | --png | --help) exec "$program" "$@" ;; esac
done
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
mpiexec=${MPIEXEC:-mpiexec}
run=("$ensemble" --launcher "'$mpiexec' -n {ranks}" --logs "$scratch")

"$mpiexec" -n 1 "$program" --op atomic --save "$scratch/atomic" "$@" >/dev/null </dev/null
"$mpiexec" -n 2 "$program" --op atomic --shuffle 1 --compare "$scratch/atomic" --png "$picture" "$@" </dev/null

printf '\nWith atomics:\n'
status=0
"${run[@]}" --ranks 1,2 --threads 2 -- "$program" --op atomic --shuffle '{ranks}' "$@" >"$scratch/report" || status=$?
sed '/^To repeat it/,$d' "$scratch/report"
((status < 2)) || exit "$status"

printf 'With SameSum, and the particles in a new order for each number of ranks:\n'
"${run[@]}" --ranks 1,2,5 --threads 1,2 --vary box=16,21 -- "$program" --box '{box}' --shuffle '{ranks}' "$@"
printf '\n%s shows the density, beside the cells where two atomic runs differ.\n' "$picture"
