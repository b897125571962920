;; A subtraction of a value from itself still names two operands, which must stay equal.
(module
  (table funcref (elem $nothing))
  (func $nothing)
  (func $f (export "f") (param $x i64) (param $high i64) (result i64)
    (local.set $x (i64.popcnt (local.get $x)))
    (drop (i64.sub128 (local.get $x) (i64.add (local.get $x) (i64.const 1))
                      (local.get $x) (i64.xor (local.get $x) (local.get $high))))
    (call_indirect (i32.const 0))))
(assert_return (invoke "f" (i64.const 9) (i64.const 5)) (i64.const 0))
