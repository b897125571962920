;; $ compile tail_call.wat --cpu x86-64-v3
;; $ compile tail_call.wat --features wasm2
;; status: 1
;; stderr: tail
;; $ compile tail_call.wat --cpu z80
;; status: 2
;; $ compile tail_call.wat --name not-c
;; status: 2
;; stderr: identifier
;; $ compile tail_call.wat -o tail_call.wat
;; status: 2
;; stderr: would overwrite tail_call.wat
;; $ compile tail_call.wat -o absent/out.so
;; status: 2
;; stderr: cannot write absent/out.so
;; $ compile tail_call.wat -o /dev/full
;; status: 2
;; stderr: cannot write /dev/full
;; $ compile .
;; status: 2
;; stderr: cannot read .
(module (func $again (export "again") (return_call $again)))
