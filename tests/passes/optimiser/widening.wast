;; A shuffle and two extensions are one shuffle.
;; only without: pmovzx
(module
  (memory 1)
  (data (i32.const 0) "\80\81\82\83\84\85\86\87\88\89\8a\8b\8c\8d\8e\8f")
  (func $f (export "f") (result v128)
    (i32x4.extend_low_i16x8_u (i16x8.extend_low_i8x16_u
      (i8x16.shuffle 4 5 6 7 0 0 0 0 0 0 0 0 0 0 0 0 (v128.load (i32.const 0)) (v128.load (i32.const 1))))))
  (func (export "high") (result v128)
    (i64x2.extend_high_i32x4_u (i32x4.extend_low_i16x8_u (i16x8.extend_high_i8x16_u (v128.load (i32.const 0))))))
  (func (export "second") (result v128)
    (i32x4.extend_high_i16x8_u
      (i8x16.shuffle 16 16 16 16 16 16 16 16 31 30 17 18 19 20 16 16 (v128.load (i32.const 1)) (v128.load (i32.const 0)))))
  (func (export "both") (result v128)
    (i32x4.extend_low_i16x8_u
      (i8x16.shuffle 0 16 1 17 2 18 3 19 0 0 0 0 0 0 0 0 (v128.load (i32.const 0)) (v128.load (i32.const 8))))))
(assert_return (invoke "f") (v128.const i32x4 0x84 0x85 0x86 0x87))
(assert_return (invoke "high") (v128.const i64x2 0x8a 0x8b))
(assert_return (invoke "second") (v128.const i32x4 0x8e8f 0x8281 0x8483 0x8080))
(assert_return (invoke "both") (v128.const i32x4 0x8880 0x8981 0x8a82 0x8b83))
