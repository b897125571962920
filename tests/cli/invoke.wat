;; $ run --invoke add invoke.wat 1 -3
;; stdout: -2
;; $ run --invoke add invoke.wat 4294967295 0x10
;; stdout: 15
;; $ run --invoke swap invoke.wat -9223372036854775808 -1.5 inf 0x1f null
;; stdout: null
;; stdout: 0x0000000000000000000000000000001f
;; stdout: inf
;; stdout: -1.5
;; stdout: -9223372036854775808
;; $ compile invoke.wat
;; $ run --invoke add invoke.so 20 22
;; stdout: 42
;; $ run --invoke add invoke.wat 1
;; status: 2
;; stderr: "add" is (i32, i32) -> (i32): it takes 2 arguments, not 1
;; $ run --invoke add invoke.wat 1 4294967296
;; status: 2
;; stderr: "4294967296" is not a value of type i32
;; $ run --invoke add invoke.wat 1 -2147483649
;; status: 2
;; $ run --invoke absent invoke.wat
;; status: 2
;; stderr: absent
;; $ run invoke.wat
;; status: 1
;; stderr: invoke.wat: the module exports no function `_start`
;; $ run absent.wasm
;; status: 2
;; stderr: cannot read absent.wasm
(module
  (func (export "add") (param i32 i32) (result i32) (i32.add (local.get 0) (local.get 1)))
  (func (export "swap") (param i64 f32 f64 v128 externref) (result externref v128 f64 f32 i64)
    (local.get 4) (local.get 3) (local.get 2) (local.get 1) (local.get 0)))
