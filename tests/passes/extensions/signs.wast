;; only without: movzx ... movsx
;; always: movsx
(module
  (memory 1)
  (data (i32.const 0) "\fe\ff\03\00\00\00")
  (func $f (export "f") (param i32) (result i32)
    (i32.extend16_s (i32.load16_u (local.get 0)))
    (i32.store offset=8 (local.get 0) (local.get 0))
    (i32.mul (i32.load offset=2 (local.get 0))))
  (func (export "twice") (param i32) (result i32)
    (i32.add (i32.extend8_s (local.tee 0 (i32.load8_u (local.get 0)))) (local.get 0))))
(assert_return (invoke "f" (i32.const 0)) (i32.const -6))
(assert_return (invoke "twice" (i32.const 0)) (i32.const 252))
