# What the release's `wzc cc` linked, through today's compiler.
. "$(dirname "$0")/common.sh"

for kind in wasm32 x86-64; do
  wzc compile -g "$frozen/$kind/tally.guest" -o tally.so
  [ "$(wzc run --invoke add tally.so 2 3)" = 5 ]
  [[ $(objdump -d tally.so) == *prefetcht0* ]]
  ends_with 134 wzc run --no-cache --invoke load "$frozen/$kind/tally.guest" 0 2> report
  grep -q '^trap: out of bounds memory access' report
done
ends_with 134 wzc run --invoke unsupported tally.so 2> report
grep -q '^trap: unsupported instruction' report
