# The process sandbox, `wzc env`, and the rest of the CMake package.
. "$(dirname "$0")/common.sh"

cmake -S "$here/cmake" -B build -DCMAKE_PREFIX_PATH="$SDK"
cmake --build build
for host in build/*_host; do $host; done

# The release's bindings, over today's headers.
export PKG_CONFIG_PATH=$SDK/lib/pkgconfig
c++ -std=c++17 -I"$frozen/process" "$here/cmake/host.cpp" $(pkg-config --cflags --libs wzc-process wzc-symbols) \
  -o build/host
LD_LIBRARY_PATH=$SDK/lib build/host

wzc env --guest x86-64 -- sh -c '$CC -c "$0" && $AR rcs shelf.a shelf.o' "$here/shelf.c"
wzc cc --guest x86-64 shelf.a --export-header="$here/shelf.h" -o shelf.guest
