#!/usr/bin/env bash
# usage: run.sh FOLDER SECONDS
# Builds the fuzzer with clang into FOLDER, unless it is there, and runs it. A finding is left in FOLDER.
set -euo pipefail

root=$(cd "$(dirname "$0")/../.." && pwd)
seeds=$1/seeds-${SAMESUM_FUZZ-all}
mkdir -p "$seeds"
[[ -x $1/fuzzer ]] || clang++ -std=c++20 -O1 -g1 -Wall -Wextra -Werror -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all \
  "-I$root"/{src,examples,tools} "$root"/{unit_tests/fuzz/Parsers,examples/common/AmrexFiles,src/SameSum/support/Choices}.cpp \
  "$root"/tools/ensemble/{ExactNumber,Log,Text}.cpp -o "$1/fuzzer"
printf '2\r\n0.5 0.25 1e-3 7\n\n1 2 3 4 5\n' >"$seeds/particles"
printf '(2 0\n((0,0,0) (7,7,7) (0,0,0))\n((8,0,0) (9,7,7) (0,0,0))\n)\n' >"$seeds/boxes"
printf -- '-0x1b8cp-66' >"$seeds/words"
cat >"$seeds/log" <<'LOG'
{"run":"a"}
{"samesum_log":1,"numerics":1}
{"label":"x","step":1,"fingerprint":"0","sum":"1","exact_sum":"0x4p-2","min":"1","max":"1","boxes":"0","domain":[[0],[3]],"grid":[1],"blocks":[["0","inf"]]}
{"end":true}
LOG
"$1/fuzzer" "-max_total_time=$2" -timeout=10 "-artifact_prefix=$1/" -verbosity=0 -print_final_stats=1 "$seeds"
