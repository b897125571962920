;; $ compile gc.wat
;; status: 1
;; stderr: gc.wat: unsupported feature: gc
(module (type (struct)))
