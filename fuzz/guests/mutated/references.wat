;; A typed reference, whose handle the guest can forge.
(module
  (type $unary (func (param i64) (result i64)))
  (elem declare func $negate $other)
  (global $chosen (mut (ref null $unary)) (ref.null $unary))
  (func $negate (type $unary) (i64.sub (i64.const 0) (local.get 0)))
  (func $other (param f64 i64 i64) (result i64) (local.get 2))
  (func (export "choose") (result funcref) (global.set $chosen (ref.func $negate)) (ref.func $other))
  (func (export "call") (param i64) (result i64)
    (i64.add (call_ref $unary (local.get 0) (global.get $chosen)) (local.get 0))))
