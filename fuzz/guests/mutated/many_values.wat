;; Arguments on the host's stack and in scratch slots, several results, and a tail call.
(module
  (table 1 funcref)
  (elem (i32.const 0) $spread)
  (func $spread (param i32 i64 i32 i64 i32 i64 i32 f32) (result i32 i64 f32)
    (i32.add (local.get 6) (local.get 0)) (i64.sub (local.get 5) (local.get 3)) (local.get 7))
  (func (export "forward") (param i32 i64 i32 i64 i32 i64 i32 f32) (result i32 i64 f32)
    (return_call $spread (local.get 6) (local.get 5) (local.get 4) (local.get 3)
                         (local.get 2) (local.get 1) (local.get 0) (local.get 7))))
