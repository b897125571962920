;; Indirect calls keep these functions from being inlined into each other.
(module
  (import "host" "look" (func $look))
  (memory 1)
  (table 2 funcref)
  (elem (i32.const 0) $parse_header $read_field)
  (func $read_field (param $address i32) (result i32)
    (call $look)
    (i32.load offset=8 (local.get $address)))
  (func $parse_header (param i32) (result i32)
    (i32.add (call_indirect (param i32) (result i32) (local.get 0) (i32.const 1)) (i32.const 1)))
  (func $decode (export "decode") (param i32) (result i32)
    (i32.add (call_indirect (param i32) (result i32) (local.get 0) (i32.const 0)) (i32.const 1))))
