# A guest that attacks its host, with forged debug information. The hosts run under sanitizers.
. "$(dirname "$0")/../common.sh"

wzc cc "$here/evil.c" --export-header="$here/evil.h" -o code.wasm
wzc cc "$here/evil.c" --export-header="$here/evil.h" -DLIE -o lies.wasm
python3 "$here/forge.py" code.wasm lies.wasm evil.wasm
bind evil 2> warnings
says 0 '"lied_about" is (i32) -> (i32), but its debug information says (i32, f64) -> (f64)' cat warnings
[ "$(grep -oE 'x__2a_2f_22_7d_3b_0a_23error\w*' evil.wzc.hpp | sort -u | wc -l)" = 4 ]

gcc -std=c99 "${flags[@]}" "${sanitize[@]}" "$here/host.c" ./evil.so "${runtime[@]}" -o host
./host
# A type that the library chose is an error even without warnings. The host's own code is left alone.
for compiler in gcc clang-19; do
  check=($compiler -I"$SDK/include" -include evil.typed.h -fsyntax-only -xc -)
  says 1 "incompatible type" "${check[@]}" -w \
    <<< 'wzc_status f(evil *lib, uint32_t *out) { return evil_wider_than_documented_typed(lib, out); }'
  "${check[@]}" -w <<< 'long *f(int *own) { return own; }'
done
g++ -std=c++17 "${flags[@]}" "${sanitize[@]}" "$here/host.cpp" ./evil.so "${runtime[@]}" -o host
./host
clang++-19 -std=c++17 "${flags[@]}" -fsyntax-only -include evil.typed.h "$here/host.cpp"
rust "$here/host.rs" -o host
./host
