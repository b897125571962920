;; A module that fails is a failure, and the one before it does not stand in for it.
;; $ wast failed_module.wast
;; status: 1
;; output: 1 passed, 3 failed, 0 skipped
;; $ wast failed_module.wast absent.wast
;; status: 2
;; stderr: cannot read absent.wast
(module (func (export "f")))
(assert_return (invoke "f"))
(module (func (export "f") (result i32)))
(assert_return (invoke "f"))
(module (func $start unreachable) (start $start))
