# The commands, as a user's script would run them. Each .json that this leaves is compared with
# the one in frozen/.
. "$(dirname "$0")/common.sh"

for library in *.so; do
  name=${library%.so}
  wzc inspect "$library" --json > "$name.json"
  [ ! -e "$frozen/$name.json" ] || wzc verify "$library" --expect "$frozen/$name.json"
done
wzc verify --json base.so > accepted.json
ends_with 1 wzc verify --json base.so --expect linked.json > unexpected.json
ends_with 2 wzc verify --json absent.so > unreadable.json
text=$(objdump -h base.so | awk '$2 == ".text" { print $6 }')
printf '\x0f\x05' | dd of=base.so bs=1 seek=$((16#$text)) conv=notrunc status=none
ends_with 1 wzc verify --json base.so > rejected.json
ends_with 1 wzc header base.so

ends_with 3 wzc run --dir .::/all --read-only-dir . --env A=b --timeout 60 command.so x > output
[ "$(cat output)" = hello ]
echo '(module (func (export "div") (param i32 i32) (result i32) (i32.div_s (local.get 0) (local.get 1))))' > calc.wat
wzc compile calc.wat --cpu x86-64-v2 --features wasm2
[ -e calc.wzc.h ]
[ "$(wzc run --invoke div calc.so 6 -2)" = -3 ]
ends_with 134 wzc run --invoke div calc.wat 1 0 2> output
grep -q '^trap: integer divide by zero' output

{ cat calc.wat; echo '(assert_return (invoke "div" (i32.const 6) (i32.const 2)) (i32.const 3))'; } > calc.wast
[ "$(wzc wast calc.wast | tail -1)" = "1 passed, 0 failed, 0 skipped" ]
(cd "$SDK" && ls bin/wzc include/wzc{.h,.hpp,_wasi.h} lib/libwzc.{a,so} lib/pkgconfig/wzc.pc)
