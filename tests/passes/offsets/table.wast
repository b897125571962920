;; The table's address is ready before the byte is.
;; only with: ,[r15+ ... *4+0x10]
(module (@custom "wzc.null_page" "")
  (memory 2)
  (data (i32.const 0x10000) "\02") (data (i32.const 0x10118) "\2a")
  (func $f (export "f") (param i32 i32) (result i32) (local $table i32)
    (local.set $table (i32.xor (local.get 0) (local.get 1)))
    (i32.load offset=16
      (i32.add (local.get $table) (i32.shl (i32.load8_u (local.get 1)) (i32.const 2))))))
(assert_return (invoke "f" (i32.const 0x100) (i32.const 0x10000)) (i32.const 42))
(assert_trap (invoke "f" (i32.const 0xfffefffc) (i32.const 0x10000)) "out of bounds")
