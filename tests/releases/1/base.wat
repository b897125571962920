;; A module on its own: each kind of export, value, segment and trap, and the bulk helpers.
(module
  (type $unary (func (param i32) (result i32)))
  (import "host" "twice" (func $twice (type $unary)))
  (import "host" "spread"
    (func $spread (param i32 i32 i32 i32 i32 i32 i64 f64) (result i32 i64)))

  (memory (export "memory") 1 4)
  (memory $wide i64 1 2)
  (table $table (export "table") 3 funcref)
  (table $externs i64 1 4 externref)
  (table $typed 1 (ref $unary) (ref.func $negate))
  (global $counter (export "counter") (mut i32) (i32.const 0))
  (global $base (export "base") i32 (i32.sub (i32.mul (i32.const 4) (i32.const 5)) (i32.const 4)))
  (global $negation funcref (ref.func $negate))
  (global $lanes (mut v128) (v128.const i64x2 1 2))
  (global $nothing nullexnref (ref.null noexn))
  (tag $failure (export "failure") (param i32 f64))

  (data (i32.add (global.get $base) (i32.const 4)) "active")
  (data $passive "passive")
  (elem (table $table) (i32.const 1) funcref (ref.func $twice) (global.get $negation))
  (elem $spare func $negate)
  (start $begin)

  (func $begin (global.set $counter (i32.const 10)))
  (func (export "_initialize") (global.set $counter (i32.add (global.get $counter) (i32.const 1))))
  (func $negate (export "negate") (type $unary) (i32.sub (i32.const 0) (local.get 0)))

  (func (export "reverse") (param i32 i64 f32 f64 v128 externref i32 i32 i32)
    (result i32 externref v128 f64 f32 i64)
    (i32.add (local.get 0) (local.get 8))
    (local.get 5)
    (i64x2.add (local.get 4) (global.get $lanes))
    (f64.mul (local.get 3) (f64.const 1.5))
    (f32.neg (local.get 2))
    (local.get 1))

  (func (export "call host") (result i32 i64)
    (call $spread (call $twice (i32.const 1)) (i32.const 3) (i32.const 4) (i32.const 5)
      (i32.const 6) (i32.const 7) (i64.const 8) (f64.const 9)))

  (func (export "call_table") (param $index i32) (param $value i32) (result i32)
    (call_indirect $table (type $unary) (local.get $value) (local.get $index)))

  (func (export "call_reference") (type $unary)
    (call_ref $unary (local.get 0) (table.get $typed (i32.const 0))))

  ;; Leaves "passive", "active", "----" from address 100, and "active++++" in the second memory.
  (func (export "memories") (param $four i32) (param $six i32) (result i32)
    (memory.init $passive (i32.const 100) (i32.const 0) (i32.const 7))
    (data.drop $passive)
    (memory.copy (i32.const 107) (i32.const 20) (local.get $six))
    (memory.fill (i32.const 113) (i32.const 45) (local.get $four))
    (memory.copy $wide 0 (i64.const 0) (i32.const 20) (local.get $six))
    (memory.fill $wide (i64.const 6) (i32.const 43) (i64.extend_i32_u (local.get $four)))
    (drop (memory.grow (i32.const 2)))
    (i32.add (memory.size) (i32.load8_u $wide (i64.extend_i32_u (local.get $six)))))

  ;; Leaves the table as: null, twice, negate, twice, negate, negate.
  (func (export "tables") (param externref) (result externref)
    (drop (table.grow $table (ref.null func) (i32.const 3)))
    (table.copy $table $table (i32.const 3) (i32.const 1) (i32.const 1))
    (table.init $table $spare (i32.const 4) (i32.const 0) (i32.const 1))
    (elem.drop $spare)
    (table.set $table (i32.const 5) (table.get $table (i32.const 4)))
    (table.fill $externs (i64.const 0) (local.get 0) (table.size $externs))
    (table.get $externs (i64.const 0)))

  (func $throw (export "throw") (param i32) (throw $failure (local.get 0) (f64.const 0.5)))
  (func $recurse (type $unary) (call $twice (call $recurse (local.get 0))))

  ;; Ends in the trap with this status.
  (func $fail (export "fail") (param $n i32) (result i32)
    (block (block (block (block (block (block (block (block (block (block (block
      (br_table 0 0 1 2 3 4 5 6 7 8 9 10 (local.get $n)))
      (unreachable))
      (return (i32.load offset=0x50000 (local.get $n))))
      (return (i32.div_u (local.get $n) (i32.sub (local.get $n) (i32.const 3)))))
      (return (i32.div_s (i32.const 0x80000000) (i32.sub (local.get $n) (i32.const 5)))))
      (return (i32.trunc_f32_s (f32.sqrt (f32.neg (f32.convert_i32_s (local.get $n)))))))
      (return (ref.is_null (table.get $table (local.get $n)))))
      (return (call_indirect $table (type $unary) (local.get $n) (i32.const 1000))))
      (return (call_indirect $table (type $unary) (local.get $n) (i32.const 0))))
      (return (call_indirect $table (result i32) (i32.const 2))))
      (return (call $recurse (local.get $n))))
    (loop $forever (br $forever))
    (unreachable)))
