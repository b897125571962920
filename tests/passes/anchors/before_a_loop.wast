;; A sum that is computed before a loop stays there, cheap as it is.
;; only with: 0x102 ... [r15+
(module
  (memory 1)
  (data (i32.const 0) "\00\00\01\02\03\04\05")
  (func $f (export "f") (param $at i32) (param $start i32) (result i32) (local $limit i32)
    (local.set $limit (i32.add (local.get $start) (i32.const 0x102)))
    (loop $next
      (br_if $next (i32.gt_u (local.tee $at (i32.load8_u (local.get $at))) (local.get $limit))))
    (local.get $at)))
(assert_return (invoke "f" (i32.const 6) (i32.const -0xff)) (i32.const 3))
