;; $ compile component.wat
;; status: 1
;; stderr: component.wat
;; stderr: component
(component)
