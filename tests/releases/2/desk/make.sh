# usage: make.sh KIND. Writes the library and its bindings, for that kind of guest, into this folder.
set -eu
desk=$(dirname "$0")
wzc c++ --guest "$1" -fno-exceptions -fno-rtti "$desk/desk.cpp" --export-header="$desk/desk.h" \
  --export-macro='int DESK_TWICE(int)' -o desk.guest
wzc compile desk.guest
wzc bindgen desk.guest --lang c -o desk.typed.h
wzc bindgen desk.guest --lang c++ -o desk.wzc.hpp
wzc bindgen desk.guest --lang rust -o desk.rs
rm desk.guest
