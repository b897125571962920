;; $ compile huge_table.wat
;; $ run huge_table.so
;; status: 1
;; stderr: table
(module (table 0xffff_ffff funcref) (func (export "_start")))
