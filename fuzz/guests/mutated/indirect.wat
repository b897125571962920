;; Calls through a table that changes, and that holds several types and an import.
(module
  (type $narrow (func (param i32) (result i32)))
  (import "host" "narrow" (func $host (type $narrow)))
  (table $table (export "table") 5 8 funcref)
  (elem (i32.const 0) $double $wide $host $nothing)
  (func $double (type $narrow) (i32.shl (local.get 0) (i32.const 1)))
  (func $wide (param i64 i64 f64) (result i64) (i64.add (local.get 0) (local.get 1)))
  (func $nothing)
  (func (export "call") (param i32 i32) (result i32)
    (i32.add (call_indirect (type $narrow) (local.get 1) (local.get 0)) (local.get 1)))
  (func (export "tail") (param i32 i32) (result i32)
    (drop (table.grow (ref.func $double) (i32.const 1)))
    (return_call_indirect (type $narrow) (local.get 1) (local.get 0))))
