;; `wzc cc` marks an address so. No address makes it trap, and a load of the same byte stays.
;; only with: prefetcht0 BYTE PTR [r15+
;; always: movzx
(module
  (memory 1)
  (data (i32.const 8) "\2a")
  (func $f (export "f") (param i32 i32) (result i32)
    local.get 0 i32.const 0x66707a77 drop drop
    local.get 1 i32.const 0x66707a77 drop drop
    (i32.load8_u (local.get 1)))
  (func (export "no address") (result i64)
    i32.const 0x66707a77 drop
    i64.const 5 i32.const 0x66707a77 drop))
(assert_return (invoke "f" (i32.const -1) (i32.const 8)) (i32.const 42))
(assert_return (invoke "no address") (i64.const 5))
