# scripts/freeze-release runs this in frozen/, for what is not made from the .wat files and the shelf.
set -eu
here=$(dirname "$0")

for kind in wasm32 x86-64; do
  mkdir $kind
  (cd $kind && bash "$here/desk/make.sh" $kind)
  strip $kind/desk.so
done
# Debug information would name the folders of the machine that froze it.
wzc cc "$here/tally.c" -Wl,--strip-debug -o wasm32/tally.guest
wzc cc --guest x86-64 "$here/tally.c" -o x86-64/tally.guest
strip --strip-debug x86-64/tally.guest

mkdir process
cc -shared -fPIC "$here/shelf.c" -o libshelf.so
wzc bindgen --process libshelf.so --header "$here/shelf.h" --lang c++ --name shelf \
  --load-as '$ORIGIN/libshelf.so' -o process/shelf.wzc.hpp
rm libshelf.so
