;; Jumps forward, backward, and past the table's end, each with a local that changes on the way.
(module
  (func (export "f") (param $state i32) (param $n i32) (result i32) (local $sum i32) (local $other i32)
    (block $done
      (loop $dispatch
        (block $4 (block $3 (block $2 (block $1 (block $0
          (br_table $0 $1 $2 $3 $4 $done $2 (local.get $state)))
          (local.set $sum (i32.const 100))
          (local.set $state (i32.const 2))
          (br $dispatch))
          (local.set $sum (i32.add (local.get $sum) (local.get $n)))
          (local.set $n (i32.sub (local.get $n) (i32.const 1))))
          (if (local.get $n) (then (local.set $state (i32.const 1)) (br $dispatch)))
          (local.set $state (i32.const 4))
          ;; Another local is no selector.
          (local.set $other (i32.const 3))
          (br $dispatch))
          (return (i32.const -1)))
        (local.set $sum (i32.xor (local.get $sum) (i32.add (local.get $state) (local.get $other))))
        (local.set $state (i32.const 5))
        (br $dispatch)))
    (local.get $sum))
  (func (export "beyond") (param $state i32) (result i32)
    (loop $dispatch
      (block $default (block $0 (br_table $0 $default (local.get $state)))
        (local.set $state (i32.const -1))
        (br $dispatch)))
    (local.get $state)))
(assert_return (invoke "f" (i32.const 0) (i32.const 4)) (i32.const 105))
(assert_return (invoke "f" (i32.const 1) (i32.const 3)) (i32.const 1))
(assert_return (invoke "f" (i32.const 3) (i32.const 0)) (i32.const -1))
(assert_return (invoke "f" (i32.const 4) (i32.const 0)) (i32.const 4))
(assert_return (invoke "f" (i32.const 5) (i32.const 9)) (i32.const 0))
(assert_return (invoke "f" (i32.const 77) (i32.const 1)) (i32.const 6))
(assert_return (invoke "beyond" (i32.const 0)) (i32.const -1))
