;; Values that live across callbacks, and effects that must not follow one that raises.
(module
  (import "host" "number" (func $number (param i32 f32) (result i32)))
  (import "host" "float" (func $float (param i64) (result f32)))
  (memory 1)
  (global $calls (mut i32) (i32.const 0))
  (func (export "twice") (param i32 f32 i64) (result i64)
    (i32.store (call $number (local.get 0) (local.get 1)) (local.get 0))
    (global.set $calls (i32.add (global.get $calls) (i32.const 1)))
    (f32.store (i32.const 32) (f32.add (call $float (local.get 2)) (local.get 1)))
    (i64.add (local.get 2) (i64.extend_i32_u (global.get $calls))))
  (export "direct" (func $float)))
