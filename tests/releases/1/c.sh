# The C ABI and the compiled modules.
. "$(dirname "$0")/common.sh"
modules=(base linked command modern)
libraries=(./{base,linked,command,modern}.so)

cc "${flags[@]}" "$frozen/c_abi.c" "${static[@]}" -o host
cc "${flags[@]}" "$frozen/c_abi.c" "${shared[@]}" -o host
[[ $(readelf -d host) == *'[libwzc.so]'* ]]

# A program that was built with the release, and now finds today's libwzc.so.
cc -I"$frozen/include" -I"$frozen" "${flags[@]}" -O2 "$here/modules.c" "${libraries[@]}" \
  "${shared[@]}" -o host
./host

# The release's modules and their headers, linked statically with today's SDK.
for name in "${modules[@]}"; do wzc object $name.so; done
cc -I"$frozen" "${flags[@]}" "$here/modules.c" "${modules[@]/%/.o}" "${static[@]}" -o host
./host

# Today's headers for the release's modules.
for name in "${modules[@]}"; do wzc header $name.so -o $name.wzc.h; done
cc -I. "${flags[@]}" "$here/modules.c" "${libraries[@]}" "${static[@]}" -o host
./host

# The same source, with all else made today.
for name in "${modules[@]}"; do wzc compile "$here/$name.wat" -o $name.so; done
cc -I. "${flags[@]}" "$here/modules.c" "${libraries[@]}" "${static[@]}" -o host
./host
