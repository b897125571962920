;; $ compile invalid.wat
;; status: 1
;; stderr: invalid.wat
;; stderr: type mismatch
;; stderr: function 1 ("wrong")
;; stderr: offset 0x
(module (func) (func $wrong (result i32) (i64.const 1)))
