;; Imports each kind of item from base. It has exceptions, tail calls and a shared memory.
(module
  (type $unary (func (param i32) (result i32)))
  (import "base" "throw" (func $throw (param i32)))
  (import "base" "table" (table $table 3 funcref))
  (import "base" "memory" (memory 1))
  (import "host" "shared" (memory $shared 1 1 shared))
  (import "base" "counter" (global $counter (mut i32)))
  (import "base" "base" (global $base i32))
  (import "base" "failure" (tag $failure (param i32 f64)))
  (tag $own (param i32))
  (global $kept (mut exnref) (ref.null exn))
  (data (global.get $base) "\2a")

  (func (export "count") (result i32)
    (global.set $counter (i32.add (global.get $counter) (i32.load8_u (global.get $base))))
    (global.get $counter))

  (func (export "tail_call") (type $unary)
    (return_call_indirect $table (type $unary) (local.get 0) (i32.const 1)))

  (func $throw_own (param i32) (throw $own (local.get 0)))

  ;; Catches its own exception, and lets that of base pass.
  (func $catch_own (param $value i32) (result i32)
    (block $caught (result i32)
      (try_table (catch $own $caught)
        (if (i32.eqz (local.get $value)) (then (call $throw_own (i32.const -1))))
        (call $throw (local.get $value)))
      (unreachable)))

  (func (export "catch") (type $unary) (local $exception exnref)
    (local.set $exception
      (block $any (result exnref)
        (try_table (catch_all_ref $any) (return (call $catch_own (local.get 0))))
        (unreachable)))
    (global.set $kept (local.get $exception))
    (block $again (result i32 f64)
      (try_table (catch $failure $again) (throw_ref (local.get $exception)))
      (unreachable))
    (drop))

  ;; Nobody is woken, the first wait finds another value, and the second times out.
  (func (export "atomics") (result i32 i32 i32)
    (drop (i32.atomic.rmw.add $shared (i32.const 0) (i32.const 5)))
    (memory.atomic.notify $shared (i32.const 0) (i32.const 1))
    (memory.atomic.wait32 $shared (i32.const 0) (i32.const 0) (i64.const -1))
    (memory.atomic.wait64 $shared (i32.const 0) (i64.const 5) (i64.const 0))))
