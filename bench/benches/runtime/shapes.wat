;; The exports that are timed. native.c has the same functions in C.
(module
  (import "host" "add" (func $host (param i32 i32) (result i32)))
  (table 0 funcref)

  (func (export "add") (param i32 i32) (result i32) (i32.add (local.get 0) (local.get 1)))

  ;; The recursion, which never happens, keeps it from being inlined.
  (func $inner (param i32 i32) (result i32)
    (if (i32.eq (local.get 1) (i32.const -1))
      (then (return (i32.xor (call $inner (local.get 1) (local.get 0)) (i32.const 1)))))
    (i32.add (local.get 0) (local.get 1)))
  (func (export "outer") (param i32 i32) (result i32)
    (i32.add (call $inner (local.get 0) (local.get 1)) (i32.const 1)))

  (func (export "call_import") (param i32 i32) (result i32)
    (i32.add (call $host (local.get 0) (local.get 1)) (i32.const 1)))
  (func (export "call_pointer") (param $pointer i32) (param i32 i32) (result i32)
    (call_indirect (param i32 i32) (result i32) (local.get 1) (local.get 2) (local.get $pointer))
    (i32.add (i32.const 1))))
