;; Entries that neither loop nor call, with narrow arguments and results.
(module
  (func (export "add") (param i32 i32) (result i32) (i32.add (local.get 0) (local.get 1)))
  (func (export "widen") (param i32 i64) (result i64)
    (i64.shl (i64.extend_i32_s (local.get 0)) (local.get 1)))
  (func (export "divide") (param i32 i32) (result i32) (i32.div_s (local.get 0) (local.get 1)))
  (func (export "choose") (param i32 i64 i64) (result i64)
    (select (i64.clz (local.get 1)) (local.get 2) (i32.lt_u (local.get 0) (i32.const 3)))))
