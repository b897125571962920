;; A loop that tests at its top is turned, so that each round takes one branch.
;; only with: shr ... test
(module
  (func $f (export "f") (param $n i32) (result i32) (local $bits i32)
    (block $done (loop $next
      (br_if $done (i32.eqz (local.get $n)))
      (local.set $bits (i32.add (local.get $bits) (i32.const 1)))
      (local.set $n (i32.shr_u (local.get $n) (i32.const 1)))
      (br $next)))
    (local.get $bits)))
(assert_return (invoke "f" (i32.const 0)) (i32.const 0))
(assert_return (invoke "f" (i32.const 200)) (i32.const 8))
