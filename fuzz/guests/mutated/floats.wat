;; Scalars in vector registers, whose other lanes are the host's.
(module
  (memory 1)
  (global $last (mut f32) (f32.const 1))
  (func (export "scale") (param f32 f64 i32) (result f64)
    (global.set $last (f32.min (f32.abs (local.get 0)) (global.get $last)))
    (f64.mul (f64.convert_i32_u (local.get 2)) (f64.floor (local.get 1))))
  (func (export "truncate") (param f32 f32) (result i32)
    (f32.store (i32.const 16) (f32.copysign (local.get 0) (local.get 1)))
    (i32.trunc_f32_u (local.get 1)))
  (func (export "lanes") (param v128 f32 i32) (result v128)
    (i8x16.shuffle 0 17 2 19 4 21 6 23 8 9 10 11 28 29 30 31
      (i16x8.replace_lane 3 (local.get 0) (local.get 2))
      (i32x4.shl (f32x4.splat (local.get 1)) (local.get 2)))))
