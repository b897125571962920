# Random headers. Each value that crosses must be the one that the guest's compiler sees.
# WZC_SEEDS="FIRST LAST" tries others than the first two.
. "$(dirname "$0")/../common.sh"

for seed in $(seq ${WZC_SEEDS:-1 2}); do
  echo "seed $seed"
  python3 -B "$here/generate.py" guest $seed
  compiler=(wzc cc)
  if ! is_wasm; then
    # Its debug information and its calls are gcc's in every other case.
    [ $((seed % 2)) = 0 ] || compiler=(gcc -fno-stack-protector -g -O2)
  fi
  "${compiler[@]}" -w -Wno-psabi -Wno-packed-bitfield-compat -c random.c -o random.o
  wzc cc -w random.o --export-header=random.h -o sample.wasm 2> warnings || { cat warnings; false; }
  wzc compile sample.wasm
  wzc bindgen sample.wasm --lang c++ -o sample.wzc.hpp 2>> warnings
  python3 -B "$here/generate.py" host $seed
  g++ -std=c++17 "${flags[@]}" host.cpp ./sample.so "${runtime[@]}" -o host
  ./host
done
