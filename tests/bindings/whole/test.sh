# What a C interface has besides plain functions, from each language.
. "$(dirname "$0")/../common.sh"

link=(wzc cc "$here/whole.c" --export-header="$here/whole.h")
macros=(--export-macro='int WHOLE_CLAMP(int n, int most)' --export-macro 'void WHOLE_BUMP(int)'
  --export-macro='pair *WHOLE_ORIGIN')
"${link[@]}" "${macros[@]}" -Wl,--export=log_level -o whole.wasm 2> warnings
bind whole 2>> warnings
diff /dev/null warnings

for bindings in whole.typed.h whole.wzc.hpp whole.rs; do
  sed -n '/^\/\/ Left out/,/^$/p' $bindings | grep '^//.' | diff - "$here/left_out.txt"
done

gcc -std=c99 "${flags[@]}" "${sanitize[@]}" "$here/host.c" ./whole.so "${runtime[@]}" -o host
./host
g++ -std=c++17 "${flags[@]}" "${sanitize[@]}" "$here/host.cpp" ./whole.so "${runtime[@]}" -o host
./host
clang-19 -std=c99 "${flags[@]}" -fsyntax-only "$here/host.c"
clang++-19 -std=c++20 "${flags[@]}" -fsyntax-only -include whole.typed.h "$here/host.cpp"
rust "$here/host.rs" -o host
./host

says 2 "--export-macro takes a prototype" "${link[@]}" --export-macro=WHOLE_CLAMP
says 1 "--export-macro WHOLE_NONE: its wrapper does not compile" "${link[@]}" --export-macro='int WHOLE_NONE'
says 2 "--export-macro needs --export-header" wzc cc "$here/whole.c" --export-macro='int f(void)'
is_wasm || exit 0

wzc cc "$here/whole.c" -o bare.wasm
says 0 '"either_number" takes a union, and is bound wrongly if that is a transparent one' \
  wzc bindgen bare.wasm --lang c -o bare.h

cat > native.h <<'END'
#include <errno.h>
#include <stdint.h>
#define NO_INDEX SIZE_MAX
#define BAD_INPUT EINVAL
#define MOST INT16_MAX
struct counts { int_fast16_t first; char second; };
void fill(struct counts *, uint_fast32_t *);
END
printf '#include "native.h"\nvoid fill(struct counts *a, uint_fast32_t *b) {}\n' > native.c
wzc cc native.c --export-header=native.h -o native.wasm
wzc bindgen native.wasm --lang c++ --native -o native.hpp
clang++-19 -std=c++17 "${flags[@]}" -fsyntax-only -DWZC_CHECK_LAYOUT -include native.h -xc++ native.hpp
for text in 'NO_INDEX = 18446744073709551615u' 'MOST = 32767' '//   BAD_INPUT' 'in<ptr<ulong_t>>'; do
  grep -qF "$text" native.hpp
done

rustc --edition 2024 --crate-type cdylib -g --target wasm32-wasip1 "$here/guest.rs" -o guest.wasm \
  -C link-arg=--export=malloc -C link-arg=--export=free
bind guest
says 1 "" grep 'layout<Hidden>' guest.wzc.hpp
g++ -std=c++17 "${flags[@]}" "$here/guest_host.cpp" ./guest.so "${runtime[@]}" -o host
./host
gcc -std=c99 "${flags[@]}" -fsyntax-only -include guest.typed.h -xc - <<< 'int slow = guest_Mode_Slow;'
rust --crate-type lib --emit metadata guest.rs
