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
  grep -oP 'wzc_status library_\K\w+' library.wzc.h | grep -vx 'new\|__wzc_.*' | LC_ALL=C sort | xargs
}
cat > library.h <<'END'
#include "included.h"
int declared(void), undefined(int internal, int);
struct internal;
struct table { int (*internal)(void); };
END
echo 'int (wrapped)(void);' > included.h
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
[ "$(exports cc library.c -Wl,--export=realloc)" = "_initialize free malloc realloc" ]

# As a Makefile would: compile, archive, link.
wzc cc -fPIC -O1 -MD -MF library.d -c library.c -o library.o
grep -q library.c library.d
"$WZC_TOOLCHAIN" ar rcs libparts.a library.o
echo 'int first(void) { return 0; }' > first.c
echo "-L. -l parts --export-header 'library.h'" > arguments
[ "$(exports cc -shared first.c @arguments)" = "_initialize declared free malloc wrapped" ]

for archive in "-Wl,--whole-archive libparts.a -Wl,--no-whole-archive" "-L. -lparts --export-header=library.h"; do
  [[ "$(exports cc -shared $archive)" == "_initialize declared free "* ]]
done

# A thin archive names its members from its own folder.
mkdir thin
"$WZC_TOOLCHAIN" ar rcsT thin/libparts.a library.o
[ "$(exports cc -shared thin/libparts.a --export-header=library.h)" = "_initialize declared free malloc wrapped" ]

# Each source gets an object, and `main` may come from an archive.
echo 'int first(void); int main(void) { return first() + 7; }' > main.c
wzc cc -c first.c main.c
"$WZC_TOOLCHAIN" ar rcs libmain.a main.o
wzc cc first.o libmain.a -o program.wasm
says 7 "" wzc run program.wasm
says 2 "-o takes the output of one input" wzc cc -c first.c main.c -o both.o
says 2 "would overwrite first.c" wzc cc first.c -o first.c
says 2 "would overwrite library.so" wzc header library.so -o library.so
says 2 "would overwrite library.so" wzc object library.so -o library.so
wzc cc -fsyntax-only first.c

# A command that links lists what all its parts read. Functions have two more ways to be declared.
echo 'typedef int action(void); action first; int old(void) __asm__("internal");' > odd.h
[ "$(exports cc -MMD first.c library.c --export-header=odd.h)" = "_initialize first free internal malloc" ]
[ "$(tr -d '\\' < library.d | xargs)" = "library.wasm: first.c library.wasm: library.c library.wasm: $(pwd -P)/odd.h" ]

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
