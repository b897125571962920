;; A sum that wraps is in the null page, so it traps either way.
;; only with: [r15+ ... +0x44]
;; only without: +0x40] ... [r15+ ... +0x4]
(module (@custom "wzc.null_page" "")
  (memory 2)
  (data (i32.const 0x10044) "\2a")
  (func $f (export "f") (param i32 i32) (result i32)
    (i32.load offset=4 (i32.add (i32.add (local.get 0) (local.get 1)) (i32.const 0x40)))))
(assert_return (invoke "f" (i32.const 0x10008) (i32.const -8)) (i32.const 42))
(assert_return (invoke "f" (i32.const 0xffc0) (i32.const 0x40)) (i32.const 42))
(assert_trap (invoke "f" (i32.const -8) (i32.const 0)) "out of bounds")
