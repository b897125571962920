# The compilers: setjmp, exceptions, what is exported, and what is said when something is missing.
. "$(dirname "$0")/../common.sh"

# The first line of each program says what it prints.
for program in "cc jumps.c" "c++ throws.cpp"; do
  source=$here/${program#* }
  wzc "${program% *}" -Wall -Wextra -Werror "$source" -o program.wasm
  [ "/* prints: $(wzc run program.wasm) */" = "$(head -1 "$source")" ]
done
if [ -e /usr/lib/wasm32-wasi/libc.a ] && command -v wasm-ld-19; then
  WZC_TOOLCHAIN=clang-19 wzc cc "$here/jumps.c" -o program.wasm
  [ "/* prints: $(wzc run program.wasm) */" = "$(head -1 "$here/jumps.c")" ]
fi

exports() {
  wzc "$@" -o library.wasm
  wzc compile library.wasm
  grep -oP 'wzc_status library_\K\w+' library.wzc.h | grep -vx new | LC_ALL=C sort | xargs
}
cat > library.h <<'END'
int declared(void), (wrapped)(void), undefined(void);
struct table { int (*internal)(void); };
END
cat > library.c <<'END'
#include <assert.h>
#if !defined __wasm_simd128__ || !defined __wasm_bulk_memory__ || defined NDEBUG
#error the defaults are wrong
#endif
static int hidden(void) { return 1; }
int declared(void) { return hidden(); }
int wrapped(void) { return 2; }
int internal(void) { return 3; }
int stack_is_first(void) { static int data; int local; return (long)&local < (long)&data; }
END
[ "$(exports cc library.c)" = "_initialize declared free internal malloc stack_is_first wrapped" ]
[ "$(wzc run --invoke stack_is_first library.wasm)" = 1 ]
[ "$(exports cc library.c -Wl,--export=internal)" = "_initialize free internal malloc" ]

# As a Makefile would: compile, archive, link.
wzc cc -fPIC -O1 -MD -MF library.d -c library.c -o library.o
grep -q library.c library.d
"$WZC_TOOLCHAIN" ar rcs libparts.a library.o
echo 'int first(void) { return 0; }' > first.c
echo "-L. -l parts --export-header 'library.h'" > arguments
[ "$(exports cc -shared first.c @arguments)" = "_initialize declared free malloc wrapped" ]

echo 'int broken(' > broken.c
says 1 "broken.c:1:" wzc cc broken.c -o library.wasm
wzc compile library.wasm
says 1 "no function that it declares is defined" wzc cc first.c --export-header=library.h
says 2 "-o needs a value" wzc cc first.c -o
says 2 "is neither clang nor zig" env WZC_TOOLCHAIN=gcc wzc cc first.c
if [ ! -e /opt/wasi-sdk ]; then
  says 2 "pip install ziglang" env -i PATH=/nowhere "$(command -v wzc)" cc first.c
fi

says 0 "bindgen" wzc completions bash
wzc completions bash | bash -n
