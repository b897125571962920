;; Values are spilled round the rare call, and not in the loop.
;; only without: call ... addsd ... [rsp]
(module
  (memory 1)
  (table funcref (elem $rare))
  (func $rare)
  (func $f (export "f") (param $n i32) (result f64) (local $x f64)
    (loop $next
      (local.set $x (f64.add (local.get $x) (f64.const 1.5)))
      (if (i32.eq (local.get $n) (i32.const 3)) (then (call_indirect (i32.const 0))))
      (br_if $next (local.tee $n (i32.sub (local.get $n) (i32.const 1)))))
    (local.get $x)))
(assert_return (invoke "f" (i32.const 6)) (f64.const 9))
