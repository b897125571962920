# Guests that lie about every length, cursor and pointer, behind the rules of examples/drop-in.
. "$(dirname "$0")/../common.sh"

for name in zlib expat; do
  # These guests have only some of the functions.
  sed -E '/^(optional|sandbox|keep|handle|struct|callback|fail) /! s/^[a-zA-Z]/optional &/' \
    "$root/examples/drop-in/$name.rules" > $name.rules
  mkdir $name
  cp /usr/include/{zlib,zconf,expat,expat_external}.h $name
  wzc cc "$here/$name.c" -DGUEST -I$name --export-header=$name/$name.h -o $name.wasm
  wzc shim $name.wasm --rules $name.rules -o lib$name.so -- -Werror "${sanitize[@]}"
done
gcc "${flags[@]}" "${sanitize[@]}" "$here/host.c" -L. -lzlib -lexpat -Wl,-rpath,"$PWD" -o host
diff /dev/null <(WZC_SHIM_LOG=0 ./host 2>&1 || echo failed)
says 0 "wzc: deflate: the guest moved a cursor out of its buffer" ./host
