;; A trap in the copy is still a trap.
;; only without: call
(module
  (func $quotient (param i32 i32) (result i32)
    (if (i32.eqz (local.get 0)) (then (return (i32.const 7))))
    (i32.div_u (local.get 0) (local.get 1)))
  (func $f (export "f") (param $n i32) (param $by i32) (result i32) (local $sum i32)
    (loop $next
      (local.set $sum (i32.add (local.get $sum) (call $quotient (local.get $n) (local.get $by))))
      (br_if $next (i32.ge_s (local.tee $n (i32.sub (local.get $n) (i32.const 1))) (i32.const 0))))
    (local.get $sum)))
(assert_return (invoke "f" (i32.const 4) (i32.const 2)) (i32.const 11))
(assert_trap (invoke "f" (i32.const 4) (i32.const 0)) "integer divide by zero")
