# The typed bindings for C and C++, and the CMake package.
. "$(dirname "$0")/common.sh"

# The release's bindings, over today's headers.
cc -I"$frozen" "${flags[@]}" "$here/typed.c" ./shelf.so "${shared[@]}" -o host
./host
c++ -std=c++17 -I"$frozen" "${flags[@]}" "$here/typed.cpp" ./shelf.so "${shared[@]}" -o host
./host
c++ -std=c++17 "${flags[@]}" -fsyntax-only -DWZC_CHECK_LAYOUT -include "$here/shelf.h" \
  -xc++ "$frozen/shelf.native.hpp"

# The same sources, with today's bindings.
cmake -S "$here" -B build -DCMAKE_PREFIX_PATH="$SDK"
cmake --build build --target from_sources from_binary
build/from_sources
build/from_binary
c++ -std=c++17 -Ibuild/built.wzc "${flags[@]}" -fsyntax-only "$here/typed.cpp"
