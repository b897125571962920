;; An address that overflows its type is out of bounds, whether or not it is also unaligned.
(module
  (memory 1 1 shared)
  (func $f (export "f") (param i32) (result i32)
    (memory.atomic.notify offset=0xf0000000 (local.get 0) (i32.const 1))))
(assert_trap (invoke "f" (i32.const 0x10000000)) "out of bounds memory access")
(assert_trap (invoke "f" (i32.const 0x10000001)) "out of bounds memory access")
(assert_trap (invoke "f" (i32.const 1)) "unaligned atomic")
