;; An index is extended where it arrives, and not in each round.
;; only without: nop ... mov edi,edi
(module
  (memory 1)
  (data (i32.const 4) "\08\00\00\00\0c")
  (func $f (export "f") (param $at i32) (result i32) (local $n i32)
    (loop $next
      (local.set $n (i32.add (local.get $n) (i32.const 1)))
      (br_if $next (local.tee $at (i32.load (local.get $at)))))
    (local.get $n)))
(assert_return (invoke "f" (i32.const 4)) (i32.const 3))
(assert_trap (invoke "f" (i32.const -1)) "out of bounds memory access")
