;; Saved registers and spills, down to the end of the stack.
(module
  (func $descend (param $n i32) (param $a i64) (param $x f64) (result i64) (local $b i64)
    (if (i32.eqz (local.get $n)) (then (return (local.get $a))))
    (local.set $b (call $descend (i32.sub (local.get $n) (i32.const 1))
      (i64.mul (local.get $a) (i64.const 3)) (f64.neg (local.get $x))))
    (i64.add (i64.div_u (local.get $b) (i64.extend_i32_u (i32.xor (local.get $n) (i32.const 4))))
             (i64.xor (local.get $a) (i64.reinterpret_f64 (local.get $x)))))
  (func (export "some") (param i32 i64 f64) (result i64)
    (call $descend (local.get 0) (local.get 1) (local.get 2))))
