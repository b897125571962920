;; only with: nop
(module
  (func $f (export "f") (param $n i32) (result i32) (local $sum i32)
    (loop $next
      (local.set $sum (i32.xor (local.get $sum) (local.get $n)))
      (br_if $next (local.tee $n (i32.add (local.get $n) (i32.const -1)))))
    (local.get $sum)))
(assert_return (invoke "f" (i32.const 4)) (i32.const 4))
