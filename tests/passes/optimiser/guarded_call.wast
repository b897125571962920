;; The index of an indirect call is masked against misprediction.
;; always: cmp rax ... sbb ... and rax ... call
(module
  (table funcref (elem $seven))
  (func $seven (result i32) (i32.const 7))
  (func $f (export "f") (param i32) (result i32) (call_indirect (result i32) (local.get 0))))
(assert_return (invoke "f" (i32.const 0)) (i32.const 7))
(assert_trap (invoke "f" (i32.const 1)) "undefined element")
