;; With the jump made direct, no loop is left, and nothing needs to set the selector.
;; only without: ,0x3
(module
  (memory 1)
  (func (export "f") (param $state i32) (result i32)
    (loop $dispatch
      (block $5 (block $4 (block $3 (block $2 (block $1 (block $0
        (br_table $0 $1 $2 $3 $4 $5 (local.get $state)))
        (local.set $state (i32.const 3))
        (br $dispatch))
        (return (i32.const 0x11)))
        (return (i32.const 0x12)))
        (return (i32.const 0x13)))
        (return (i32.const 0x14))))
    (i32.const 0x15)))
(assert_return (invoke "f" (i32.const 0)) (i32.const 0x13))
(assert_return (invoke "f" (i32.const 4)) (i32.const 0x14))
