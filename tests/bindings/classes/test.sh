# Namespaces, overloads, classes and exceptions.
. "$(dirname "$0")/../common.sh"

wzc c++ "$here/zoo.cpp" --export-header="$here/zoo.hpp" -o park.wasm 2> warnings
diff /dev/null warnings
bind park
sed -n '/^\/\/ Left out/,/^$/p' park.wzc.hpp | grep '^//.' | grep -v -e '::feed(' -e '::turn(' | diff - "$here/left_out.txt"
grep -A100 'it is C++, which only the C++ bindings have' park.typed.h | grep -qx '//   zoo::cube'

g++ -std=c++17 "${flags[@]}" "${sanitize[@]}" "$here/host.cpp" ./park.so "${runtime[@]}" -o host
./host
clang++-19 -std=c++20 "${flags[@]}" -fsyntax-only -include "$here/zoo.hpp" -Dzoo=alias -xc++ /dev/null -include park.wzc.hpp
clang++-19 -std=c++17 "${flags[@]}" -fsyntax-only "$here/host.cpp"
gcc -std=c99 "${flags[@]}" "$here/host.c" ./park.so "${runtime[@]}" -o host
./host
rust "$here/host.rs" -o host
./host
