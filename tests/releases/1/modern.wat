;; Compiled for x86-64-v3.
(module
  (func (export "mix") (param i32 f32) (result i32)
    (i32.add
      (i32.shl (i32.clz (local.get 0)) (local.get 0))
      (i32x4.extract_lane 3
        (i32x4.trunc_sat_f32x4_s
          (f32x4.mul (f32x4.splat (local.get 1)) (v128.const f32x4 1 2 3 4)))))))
