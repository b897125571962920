# A library's whole interface, as both kinds of guest: with the release's bindings, and with today's.
. "$(dirname "$0")/common.sh"
libraries=(./desk.so "$SDK/lib/libwzc_symbols.a" "${shared[@]}")

run_hosts() {
  wzc verify desk.so
  cc -I. "${flags[@]}" "$here/desk/host.c" "${libraries[@]}" -o host
  ./host
  c++ -std=c++17 -I. "${flags[@]}" "$here/desk/host.cpp" "${libraries[@]}" -o host
  ./host
  BINDINGS=$PWD/desk.rs rustc --edition 2024 -L "$RUST_CRATES" --extern wzc_typed="$WZC_TYPED" \
    "$here/desk/host.rs"
  ./host
}

for kind in wasm32 x86-64; do
  cp "$frozen/$kind"/desk.* .
  run_hosts
  bash "$here/desk/make.sh" $kind
  run_hosts
done
