;; A size that is merely declared is no fault of the module.
;; $ compile huge_memory.wat
;; $ run huge_memory.so
;; status: 1
;; stderr: huge_memory.so
;; stderr: memory
(module (memory i64 0x1_0000_0000) (func (export "_start")))
