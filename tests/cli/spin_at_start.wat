;; $ run --timeout 0.05 spin_at_start.wat
;; status: 134
;; stderr: trap: interrupted
(module
  (func $start (loop (br 0)))
  (start $start)
  (func (export "_start")))
