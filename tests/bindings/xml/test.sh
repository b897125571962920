# libxml2 and tinyxml2 as they are released, with no wrapper of ours.
. "$(dirname "$0")/../common.sh"

libxml2=$("$root/scripts/fetch" libxml2)
wzc env "$libxml2/configure" -q --disable-shared --without-lzma --with-minimum --with-{xpath,tree,output,writer,push} CFLAGS='-O1 -w' \
  > log
wzc env make -s libxml2.la > log
wzc cc .libs/libxml2.a -Iinclude -I"$libxml2/include" --export-header=libxml/{parser,xpath,xmlwriter}.h -o xml2.wasm
bind xml2

tinyxml2=$("$root/scripts/fetch" tinyxml2)
wzc c++ "$tinyxml2/tinyxml2.cpp" --export-header="$tinyxml2/tinyxml2.h" -o tinyxml.wasm
bind tinyxml

g++ -std=c++17 "${flags[@]}" "$here/host.cpp" ./xml2.so ./tinyxml.so "${runtime[@]}" -o host
./host
