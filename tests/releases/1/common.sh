# Sourced by each script here. It runs in an empty folder, with wzc on PATH and $SDK set.
set -euo pipefail
trap 'echo "failed at line $LINENO: $BASH_COMMAND" >&2' ERR
here=$(dirname "$0")
frozen=$here/frozen
cp "$frozen"/*.so .
flags=(-Wall -Wextra -Werror -Wno-deprecated-declarations -I"$SDK/include")
static=("$SDK/lib/libwzc.a" -pthread)
shared=(-L"$SDK/lib" -lwzc -Wl,-rpath,"$SDK/lib")

# ends_with STATUS COMMAND...
ends_with() {
  local status=0
  "${@:2}" || status=$?
  [ $status = "$1" ]
}
