;; only without: jmp r
(module
  (func $f (export "f") (param i32) (result i32)
    (block $other (block $b (block $a (br_table $a $a $a $other $b $other (local.get 0)))
      (return (i32.const 10)))
      (return (i32.const 20)))
    (i32.const 30)))
(assert_return (invoke "f" (i32.const 0)) (i32.const 10))
(assert_return (invoke "f" (i32.const 2)) (i32.const 10))
(assert_return (invoke "f" (i32.const 3)) (i32.const 30))
(assert_return (invoke "f" (i32.const 4)) (i32.const 20))
(assert_return (invoke "f" (i32.const 5)) (i32.const 30))
(assert_return (invoke "f" (i32.const -1)) (i32.const 30))
