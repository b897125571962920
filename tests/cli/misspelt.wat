;; $ compile misspelt.wat
;; status: 1
;; stderr: misspelt.wat
;; stderr: line 6, column 10
(module
  (func (i32.ad)))
