;; Makes a WASI command of npm's Ruby, which expects JavaScript to start it. It evaluates its one argument.
(module
  (import "ruby" "memory" (memory 1))
  (import "ruby" "_initialize" (func $initialize))
  (import "ruby" "cabi_realloc" (func $reallocate (param i32 i32 i32 i32) (result i32)))
  (import "ruby" "ruby-init: func(args: list<string>) -> ()" (func $start_ruby (param i32 i32)))
  (import "ruby" "rb-eval-string-protect: func(str: string) -> tuple<handle<rb-abi-value>, s32>"
    (func $evaluate (param i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "args_sizes_get" (func $args_sizes_get (param i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "args_get" (func $args_get (param i32 i32) (result i32)))

  ;; A handle is the value's own address.
  (func (export "resource_new_rb-abi-value") (param i32) (result i32) (local.get 0))

  (func $allocate (param $size i32) (result i32)
    (call $reallocate (i32.const 0) (i32.const 0) (i32.const 8) (local.get $size)))

  ;; Writes an address and a length for a string of up to eight bytes, with its null.
  (func $short_string (param $at i32) (param $bytes i64) (param $length i32)
    (i32.store (local.get $at) (call $allocate (i32.const 8)))
    (i32.store offset=4 (local.get $at) (local.get $length))
    (i64.store (i32.load (local.get $at)) (local.get $bytes)))

  (func (export "_start") (local $options i32) (local $sizes i32) (local $argv i32) (local $end i32)
    (call $initialize)
    (local.set $options (call $allocate (i32.const 24)))
    (call $short_string (local.get $options) (i64.const 0x79627572) (i32.const 5)) ;; ruby
    (call $short_string (i32.add (local.get $options) (i32.const 8)) (i64.const 0x30572d) (i32.const 4)) ;; -W0
    (call $short_string (i32.add (local.get $options) (i32.const 16)) (i64.const 0x30652d) (i32.const 4)) ;; -e0
    (call $start_ruby (local.get $options) (i32.const 3))

    (local.set $sizes (call $allocate (i32.const 8)))
    (drop (call $args_sizes_get (local.get $sizes) (i32.add (local.get $sizes) (i32.const 4))))
    (if (i32.ne (i32.load (local.get $sizes)) (i32.const 2)) (then unreachable))
    (local.set $argv (call $allocate (i32.const 8)))
    (drop (call $args_get (local.get $argv) (call $allocate (i32.load offset=4 (local.get $sizes)))))
    (local.set $end (i32.add (i32.load (local.get $argv)) (i32.load offset=4 (local.get $sizes))))
    (if (i32.load offset=4
          (call $evaluate
            (i32.load offset=4 (local.get $argv))
            (i32.sub (local.get $end) (i32.load offset=4 (local.get $argv)))))
      (then unreachable))))
