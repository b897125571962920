;; $ wast unbalanced.wast
;; status: 1
;; output: unbalanced.wast:6: failed:
;; output: 0 passed, 1 failed, 0 skipped
(module)
(assert_return (invoke "f") 1)
