;; The path that recurses still checks the stack.
;; only with: ret ... cmp rsp ... call
(module
  (func $f (param $n i32) (result i32)
    (if (i32.lt_u (local.get $n) (i32.const 2)) (then (return (local.get $n))))
    (i32.add (call $f (i32.sub (local.get $n) (i32.const 1))) (i32.const 1)))
  (export "f" (func $f)))
(assert_return (invoke "f" (i32.const 1)) (i32.const 1))
(assert_return (invoke "f" (i32.const 100)) (i32.const 100))
(assert_exhaustion (invoke "f" (i32.const -1)) "call stack exhausted")
