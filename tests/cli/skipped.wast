;; Only what depends on a module with garbage-collected types is skipped.
;; $ wast skipped.wast
;; stdout: skipped.wast:12: skipped: needs gc
;; stdout: skipped.wast:13: skipped: needs gc
;; stdout: skipped.wast:14: skipped: needs gc
;; stdout: skipped.wast:15: skipped: needs gc
;; stdout: skipped.wast:16: skipped: needs gc
;; stdout: skipped.wast: 1 passed, 0 failed, 2 skipped
;; stdout: 1 passed, 0 failed, 2 skipped

(module $plain (func (export "f")))
(module (type (struct)) (func (export "f")))
(assert_return (invoke "f"))
(register "collected")
(module (func (export "g") (import "collected" "f")))
(assert_return (invoke "g"))
(assert_return (invoke $plain "f"))
