;; A table that stays has its index masked against misprediction.
;; always: cmp ... jae ... and ... ,0x7 ... movsxd ... jmp r
(module
  (func $f (export "f") (param i32) (result i32)
    (block (block (block (block (block (block (br_table 0 1 2 3 4 5 (local.get 0)))
      (return (i32.const 10))) (return (i32.const 11))) (return (i32.const 12)))
      (return (i32.const 13))) (return (i32.const 14)))
    (i32.const 15)))
(assert_return (invoke "f" (i32.const 4)) (i32.const 14))
(assert_return (invoke "f" (i32.const -1)) (i32.const 15))
