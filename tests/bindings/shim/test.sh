# `wzc shim`: the rules that examples/drop-in does not use, and mistakes in them.
. "$(dirname "$0")/../common.sh"

wzc cc "$here/tree.c" --export-header="$here/tree.h" -o tree.wasm
# As an editor on Windows saves it.
{ printf '\xef\xbb\xbf'; sed 's/$/\r/' "$here/tree.rules"; } > tree.rules
wzc shim tree.wasm --rules tree.rules -o libtree.so.2 --source shim.c -- -I"$here" -Werror "${sanitize[@]}"
gcc "${flags[@]}" "${sanitize[@]}" "$here/host.c" libtree.so.2 -Wl,-rpath,"$PWD" -o host
says 0 "wzc: tree_crash: " ./host
says 1 "" grep uncovered <(nm -D libtree.so.2)
grep -q '__asm__("tree_new")' shim.c

start=('#include "tree.h"' 'sandbox for each thread' 'handle tree' 'fail with 0')
while IFS='#' read -r rule message; do
  printf '%s\n' "${start[@]}" "$rule" > bad.rules
  says 1 "${message# }" wzc shim tree.wasm --rules bad.rules -o bad.so -- -I"$here"
done < "$here/mistakes.txt"
printf '%s\n' "${start[@]:0:3}" 'tree_crash(it)' > bad.rules
says 1 'no `fail with`' wzc shim tree.wasm --rules bad.rules -o bad.so -- -I"$here"
says 1 'name no function' wzc shim tree.wasm --rules /dev/null -o bad.so
says 1 'sandbox for each thread' wzc shim tree.wasm --rules <(echo 'failure()') -o bad.so
[ ! -e bad.so ]
