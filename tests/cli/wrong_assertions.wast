;; The runner can fail: every assertion here is wrong.
;; $ wast wrong_assertions.wast
;; status: 1
;; output: wrong_assertions.wast:22: failed: expected [i32 2], got [i32 1]
;; output: 0 passed, 31 failed, 0 skipped
(module
  (import "spectest" "global_i32" (global $imported i32))
  (export "global" (global $imported))
  (tag $tag)
  (func (export "i32") (result i32) (i32.const 1))
  (func (export "f32") (param i32) (result f32) (f32.reinterpret_i32 (local.get 0)))
  (func (export "f64") (param i64) (result f64) (f64.reinterpret_i64 (local.get 0)))
  (func (export "v128") (param v128) (result v128) (local.get 0))
  (func (export "extern") (param externref) (result externref) (local.get 0))
  (func (export "null") (result funcref) (ref.null func))
  (func (export "trap") unreachable)
  (func (export "throw") (throw $tag)))

;; Values.
;; A signalling NaN is not arithmetic, and one with a payload is not canonical.

(assert_return (invoke "i32") (i32.const 2))
(assert_return (invoke "i32") (i64.const 1))
(assert_return (invoke "i32"))
(assert_return (invoke "i32") (either (i32.const 0) (i32.const 2)))
(assert_return (invoke "f32" (i32.const 0)) (f32.const -0))
(assert_return (invoke "f32" (i32.const 0x7fc00001)) (f32.const nan:canonical))
(assert_return (invoke "f32" (i32.const 0x7fa00000)) (f32.const nan:arithmetic))
(assert_return (invoke "f32" (i32.const 0xffc00000)) (f32.const nan))
(assert_return (invoke "f64" (i64.const 0x7ff8000000000001)) (f64.const nan:canonical))
(assert_return (invoke "f64" (i64.const 0x7ff0000000000000)) (f64.const nan:arithmetic))
(assert_return (invoke "v128" (v128.const i32x4 -1 0 0 1)) (v128.const i32x4 -1 0 0 0))
(assert_return (invoke "v128" (v128.const f32x4 nan 0 0 1)) (v128.const f32x4 nan:canonical 0 0 nan:arithmetic))
(assert_return (invoke "extern" (ref.extern 0)) (ref.null extern))
(assert_return (invoke "extern" (ref.extern 1)) (ref.extern 2))
(assert_return (invoke "null") (ref.func))
(assert_return (invoke "null") (ref.null extern))
(assert_return (get "global") (i32.const 667))

;; Traps.
(assert_return (invoke "trap"))
(assert_trap (invoke "i32") "unreachable")
(assert_trap (invoke "trap") "integer overflow")
(assert_trap (invoke "absent") "")
(assert_trap (invoke "throw") "unreachable")
(assert_trap (module) "unreachable")
(assert_exhaustion (invoke "trap") "call stack exhausted")
(assert_exception (invoke "trap"))

;; Modules.
(assert_invalid (module) "type mismatch")
(assert_malformed (module quote "(func)") "unexpected token")
(assert_malformed (module binary "\00asm\01\00\00\00") "unexpected end")
(assert_unlinkable (module) "unknown import")
(assert_unlinkable (module (import "spectest" "absent" (func))) "incompatible import type")
(assert_unlinkable (module (func (result i32))) "unknown import")
