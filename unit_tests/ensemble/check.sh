#!/usr/bin/env bash
# usage: check.sh ENSEMBLE SUBJECT MPIEXEC
set -euo pipefail

ensemble=$1 subject=$2 launcher="'$3' -n {ranks}"
stored=$(cd "$(dirname "$0")" && pwd)/format-1.jsonl
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

fail() { cat out && echo "FAILED: $1" >&2 && exit 1; }
# expect STATUS [options of samesum-ensemble]
expect() {
  local status=0
  "$ensemble" --launcher "$launcher" "${@:2}" >out 2>&1 || status=$?
  ((status == $1)) || fail "the status was $status, and not $1, for: ${*:2}"
}
says() { for words in "$@"; do grep -qF -- "$words" "${file:-out}" || fail "${file:-out} lacks: $words"; done; }
no_rank_is_left() {
  for rank in 0 1; do ! kill -0 "$(cat "rank-$rank.pid")" 2>/dev/null || fail "rank $rank is still running"; done
  rm rank-?.pid
}

expect 0 --ranks 1,2 --threads 1 --vary box=8,16 --save-baseline saved -- "$subject" none '{box}'
says '[4/4] ranks=2 threads=1 box=16' 'All 4 runs agree'
! compgen -G 'samesum-logs-*' >/dev/null || fail "a pass left its logs"
(($(grep -c '"run"' saved) == 2)) || fail "the baseline does not have one run for each cut"

# shellcheck disable=SC2016 # none of this may be expanded
label='a "b" $(touch pwned) <c> & {x};*'
expect 1 --ranks 1,2,3 --threads 1 --junit report.xml --save-baseline unwanted -- "$subject" ulp 16 "$label"
says "checkpoint 8: '$label' at step 3" 'differs by +2.22e-16' '1 of 512 blocks differs, within the cells (8,0,28)..(11,3,31)'
file=report.xml says 'tests="3" failures="1" errors="0"' '&lt;c&gt; &amp;'
[[ ! -e pwned && ! -e unwanted ]] || fail "a shell ran, or a baseline was saved"
bash -c "$(grep -A 3 'To repeat it' out | grep '^  ')"
cmp repeated-run-2.jsonl samesum-logs-*/run-2.jsonl || fail "the printed command gives another log"

expect 1 --ranks 1,2 --threads 1 --vary box=8,16 -- "$subject" cut '{box}'
says "'by box' at step 5"
expect 1 --threads 1 -- "$subject" short
says "here is 'by box' at step 5"

# As an editor on Windows would save it.
{ printf '\xef\xbb\xbf' && sed 's/$/\r\n\t\r/' saved; } >edited
expect 0 --ranks 3 --threads 2 --baseline edited -- "$subject" none 8
expect 1 --ranks 2 --threads 1 --baseline edited -- "$subject" ulp
says 'baseline ranks=1' "'energy' at step 3" '(8,0,28)..(11,3,31)'
expect 0 --ranks 1 --threads 1 --baseline "$stored" -- "$subject" brief
expect 0 --ranks 1 --threads 1 --baseline saved --save-baseline saved -- "$subject" none 32
says 'the baseline lacks the boxes of 1 of its checkpoints' 'wherever the boxes allow'
(($(grep -c '"run"' saved) == 3)) || fail "the baseline has not gained a cut, or has lost one"
expect 2 --ranks 1 --threads 1 --repeat 2 --baseline "$stored" -- "$subject" brief 8
says 'nothing of it was compared'
expect 2 --baseline saved --junit ./saved -- "$subject" && says 'would overwrite the baseline'
expect 2 --baseline '' -- "$subject" && says 'the path is empty'
cat saved "$stored" >mixed
sed -i 's/^{"samesum_log".*/{"run":""}\n&/' mixed
expect 2 --baseline mixed --junit report.xml -- "$subject" && says 'differ among themselves'
[[ ! -s report.xml ]] || fail "an old report was left"
launcher='env N={ranks}' expect 2 --threads 1 -- "$subject" && says 'it ran on 1 rank'
expect 1 --threads 1 --logs new --junit new/report.xml -- "$subject" ulp 16 $'a\r\'\\\xff'
bash -c "$(grep -A 3 'To repeat it' out | grep '^  ')"
cmp repeated-run-2.jsonl new/run-2.jsonl || fail "the printed command has other arguments"
ln -s new/run-1.jsonl linked
expect 2 --logs new --baseline linked -- "$subject" && says 'would overwrite the baseline'

head -n 4 saved >cut-short
expect 2 --baseline cut-short -- "$subject"
says 'stops early'

expect 2 --threads 1 --junit report.xml -- "$subject" crash
says 'failed: exit status'
file=report.xml says 'errors="1"'
expect 2 --ranks 2 --threads 1 --repeat 2 -- "$subject" quit
says "stops early, after 'energy' at step 2"
expect 0 --threads 1 --logs kept -- "$subject"
expect 2 --threads 1 --logs kept -- "$subject" silent
says 'recorded nothing'

expect 2 --ranks 2 --threads 1 --timeout 10 --baseline saved -- "$subject" hang
says 'timed out'
no_rank_is_left
"$ensemble" --launcher "$launcher" --ranks 2,1 --threads 1 -- "$subject" hang >out 2>&1 &
for _ in {1..600}; do [[ -s rank-0.pid && -s rank-1.pid ]] || sleep 0.1; done
kill -INT $!
! wait $! || fail "an interrupted ensemble passed"
says 'interrupted'
no_rank_is_left

expect 2 "$subject" && says 'put -- before the program'
expect 2 --ranks 010 -- "$subject" && says '--ranks'
expect 2 --vary box=1,2 -- "$subject" && says 'would change nothing'
expect 2 --ranks 1 --threads 1 -- "$subject" && says 'nothing to agree with'
expect 2 --junit nowhere/report.xml -- "$subject" && says 'cannot write'
launcher=none expect 2 --ranks 1 -- ./missing && says 'cannot run ./missing'
launcher=none expect 2 -- "$subject" && says 'nothing would start the ranks'
