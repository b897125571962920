# The rules of shims. A small library has those that zlib and expat do not need.
. "$(dirname "$0")/common.sh"
rules=$here/shim

wzc cc "$rules/tree.c" --export-header="$rules/tree.h" -o tree.guest
wzc shim tree.guest --rules "$rules/tree.rules" -o libtree.so --source shim.c -- -I"$rules"
cc "${flags[@]}" "$rules/host.c" ./libtree.so -o host
LD_LIBRARY_PATH=. WZC_SHIM_LOG=0 ./host

for library in z:zlib expat:expat; do
  name=${library#*:}
  wzc cc --guest x86-64 "-l${library%:*}" --export-header="/usr/include/$name.h" -DXML_DTD -D_GNU_SOURCE \
    -o $name.guest
  wzc shim $name.guest --rules "$rules/$name.rules" -o lib$name.so \
    --original "$(cc -print-file-name="lib${library%:*}.so.1")" -- -O0
done
