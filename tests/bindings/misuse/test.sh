# Each line of cases.txt is a statement that must not compile, then what its only error must say.
. "$(dirname "$0")/../common.sh"

shapes=$here/../shapes
wzc cc "$shapes/shapes.c" --export-header="$shapes/shapes.h" -o shapes.wasm
cp shapes.wasm other.wasm
bind shapes 2> /dev/null
bind other 2> /dev/null
cat > prelude.hpp <<'END'
#include <ostream>
#include <other.wzc.hpp>
#include <shapes.wzc.hpp>
namespace s = wzc::guest::shapes;
extern s::sandbox lib;
extern wzc::guest::other::sandbox other_lib;
extern s::ptr<s::shape> shape;
extern wzc::tainted<int> number;
extern char host[8];
extern std::ostream stream;
END
g++ -std=c++17 "${flags[@]}" prelude.hpp
clang++-19 -std=c++17 "${flags[@]}" prelude.hpp -o prelude.pch

while IFS='#' read -r statement message; do
  echo "void misuse() { $statement }" > case.cpp
  for compiler in "g++ -include prelude.hpp" "clang++-19 -include-pch prelude.pch"; do
    errors=$($compiler -std=c++17 "${flags[@]}" -fsyntax-only case.cpp 2>&1 | grep 'error:' || true)
    [[ $errors == *"wzc:$message"* && $errors != *$'\n'* ]] && continue
    printf '%s: %s\nshould fail with "wzc:%s" alone, not:\n%s\n' "$compiler" "$statement" "$message" "$errors"
    failed=1
  done
done < "$here/cases.txt"
[ -z "${failed-}" ]
