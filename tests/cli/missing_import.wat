;; $ run missing_import.wat
;; status: 1
;; stderr: missing_import.wat
;; stderr: fork
(module
  (import "wasi_snapshot_preview1" "fork" (func (result i32)))
  (func (export "_start")))
