;; Loads and stores of each width, with offsets inside and beyond the guard.
(module
  (memory 1)
  (data (i32.const 0) "\01\02\03\04\05\06\07\08\f9\fa\fb\fc\fd\fe\ff\80")
  (func (export "load") (param i32 i32) (result i64)
    (i64.add (i64.load8_s offset=3 (local.get 0))
             (i64.load (i32.shl (local.get 1) (i32.const 3)))))
  (func (export "store") (param i32 i64)
    (i64.store32 offset=1000 (local.get 0) (local.get 1))
    (i64.store8 (i32.load8_u (local.get 0)) (local.get 1)))
  (func (export "edge") (param i32) (result v128)
    (v128.load offset=0x1ffff00 (i32.sub (i32.const -1) (local.get 0))))
  (func (export "far") (param i32) (result i32) (i32.load offset=0xf0000000 (local.get 0))))
