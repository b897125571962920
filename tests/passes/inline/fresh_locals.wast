;; The callee's locals start at zero in each round.
;; only without: call
(module
  (func $count (result i32) (local $n i32) (local.tee $n (i32.add (local.get $n) (i32.const 1))))
  (func $f (export "f") (param $n i32) (result i32) (local $sum i32)
    (loop $next
      (local.set $sum (i32.add (local.get $sum) (call $count)))
      (br_if $next (local.tee $n (i32.sub (local.get $n) (i32.const 1)))))
    (local.get $sum)))
(assert_return (invoke "f" (i32.const 5)) (i32.const 5))
