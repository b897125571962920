# Each kind of declaration, from each language.
. "$(dirname "$0")/../common.sh"

wzc cc "$here/shapes.c" --export-header="$here/shapes.h" -o shapes.wasm 2> warnings
bind shapes 2>> warnings
if is_wasm; then
  says 0 '"too_wide" has no prototype that the bindings can express; it keeps its plain' cat warnings
  [ "$(sort -u warnings | wc -l)" = 1 ]
  only=(-DWASM)
else
  grep -q 'too_wide.*long double' warnings
  says 1 "" grep 'fn too_wide' shapes.rs
  grep -qx '//   too_wide' shapes.rs
  only=()
fi
says 1 "" grep -E 'SHAPES_NOT_A_CONSTANT =|layout<secret>|INT32_MAX' shapes.wzc.hpp

gcc -std=c99 "${flags[@]}" "${sanitize[@]}" "$here/host.c" ./shapes.so "${runtime[@]}" -o host
./host
g++ -std=c++17 "${flags[@]}" "${sanitize[@]}" "${only[@]}" "$here/host.cpp" ./shapes.so \
  "${runtime[@]}" -o host
./host
clang-19 -std=c99 "${flags[@]}" -fsyntax-only "$here/host.c"
clang++-19 -std=c++20 "${flags[@]}" -fsyntax-only -include shapes.typed.h "$here/host.cpp"
g++ -std=c++17 -O2 -fno-exceptions "${flags[@]}" "$here/no_exceptions.cpp" ./shapes.so \
  "${runtime[@]}" -o host
says 134 $'now the plain form\nwzc: raised by the host' ./host

rust "$here/host.rs" -o host
./host
says 1 "cannot borrow \`lib\` as mutable" rust "$here/host.rs" --cfg borrow_across_a_call --emit metadata

mkdir native
wzc bindgen shapes.wasm --lang c++ --native -o native/shapes.wzc.hpp 2> warnings
says 0 '"point_mirror" has no prototype that the bindings can express; it is left out' cat warnings
gcc -c "$here/shapes.c"
g++ -std=c++17 -Inative "${flags[@]}" -DNATIVE "$here/host.cpp" shapes.o "${runtime[@]}" -o host
./host
check=(clang++-19 -std=c++17 "${flags[@]}" -fsyntax-only -DWZC_CHECK_LAYOUT -xc++ native/shapes.wzc.hpp)
"${check[@]}" -include "$here/shapes.h"
sed 's/int16_t x/long x, z/' "$here/shapes.h" > changed.h
says 1 "wzc: the native point has another layout" "${check[@]}" -include changed.h

# DWARF 5, and no header to go by: the same declarations come out.
wzc cc -gdwarf-5 "$here/shapes.c" -o five.wasm
diff <(sort shapes.rs) <(wzc bindgen five.wasm --name shapes --lang rust 2> /dev/null | sort)

if is_wasm; then
  wzc cc -g0 "$here/shapes.c" -o bare.wasm
  says 0 "there is no debug information" wzc bindgen bare.wasm --lang rust -o bare.rs
  grep -q 'pub fn widen(&mut self, arg0: i32, arg1: i32, arg2: i32) -> Result<i32>' bare.rs
else
  # gcc's macros and types, in both versions, give the same as well.
  for version in 4 5; do
    gcc -g3 -gdwarf-$version -fno-eliminate-unused-debug-types -O2 -c "$here/shapes.c"
    wzc cc shapes.o -o gcc.wasm
    diff <(sort shapes.rs) <(wzc bindgen gcc.wasm --name shapes --lang rust | sort)
  done
  gcc -O2 -c "$here/shapes.c"
  wzc cc shapes.o --export-header="$here/shapes.h" -o bare.wasm
  wzc bindgen bare.wasm --lang rust -o bare.rs
  grep -q 'pub fn widen(&mut self, arg0: i8, arg1: u16, arg2: bool) -> Result<i32>' bare.rs
  grep -q 'pub fn measure(&mut self, names: Ptr<Ptr<u8>>, total: Ptr<u64>)' bare.rs
fi

head -c 5000 shapes.wasm > short.wasm
says 1 "error: short.wasm: " wzc bindgen short.wasm --lang rust -o bare.rs
says 1 "error: shapes.so: not a binary Wasm module" wzc bindgen shapes.so --lang rust -o bare.rs
grep -q 'pub fn widen' bare.rs
says 2 "--native needs --lang c++" wzc bindgen shapes.wasm --lang c --native
