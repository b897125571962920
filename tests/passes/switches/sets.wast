;; A shift takes its count modulo 64, which an index must not be.
;; only without: jmp r
(module
  (func $f (export "f") (param i32) (result i32)
    (block $other (block $b (block $a (br_table $a $b $a $b $a $other $b $a $other (local.get 0)))
      (return (i32.const 10)))
      (return (i32.const 20)))
    (i32.const 30)))
(assert_return (invoke "f" (i32.const 0)) (i32.const 10))
(assert_return (invoke "f" (i32.const 5)) (i32.const 30))
(assert_return (invoke "f" (i32.const 6)) (i32.const 20))
(assert_return (invoke "f" (i32.const 7)) (i32.const 10))
(assert_return (invoke "f" (i32.const 64)) (i32.const 30))
