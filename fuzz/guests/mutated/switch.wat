;; A jump table in a loop.
(module
  (func (export "run") (param $op i32) (param $steps i32) (result i32) (local $sum i32)
    (local.set $steps (i32.and (local.get $steps) (i32.const 7)))
    (loop $next
      (block $done (block $e (block $d (block $c (block $b (block $a
        (br_table $a $b $c $d $e $b $a $d $c $e $a $c $done (local.get $op)))
        (local.set $sum (i32.add (local.get $sum) (i32.const 3))))
        (local.set $sum (i32.rotl (local.get $sum) (local.get $op))) (br $done))
        (local.set $sum (i32.mul (local.get $sum) (local.get $steps))))
        (local.set $sum (i32.xor (local.get $sum) (i32.const 77))) (br $done))
        (local.set $sum (i32.sub (local.get $op) (local.get $sum))))
      (local.set $op (i32.add (local.get $op) (i32.const 2)))
      (br_if $next (i32.ge_s
        (local.tee $steps (i32.sub (local.get $steps) (i32.const 1))) (i32.const 0))))
    (local.get $sum)))
