;; Every type, more parameters than there are registers, and several results, in both directions.
(module
  (import "host" "split" (func $split (param i64) (result i32 i32)))
  (func (export "reverse") (param i32 i64 f32 f64 v128 externref)
    (result externref v128 f64 f32 i64 i32)
    (local.get 5) (local.get 4) (local.get 3) (local.get 2) (local.get 1) (local.get 0))
  (func (export "last")
    (param i32 i32 i32 i32 i32 i32 f64 f64 f64 f64 f64 f64 f64 f64 v128 i64 f32)
    (result i32 v128 i64 f32)
    (local.get 5) (local.get 14) (local.get 15) (local.get 16))
  (func (export "halves") (param i64) (result i32) (i32.sub (call $split (local.get 0))))
  (func (export "fail") (result i32 i64) (unreachable)))
