;; The handler and the normal way on may be the same code. The call must still catch.
(module
  (tag $error)
  (table funcref (elem $fail))
  (func $fail (throw $error))
  (func $f (export "f") (try_table (catch_all 0) (call_indirect (i32.const 0))))
  (func (export "direct") (try_table (catch_all 0) (call $fail) (br 1)) (return_call $fail)))
(assert_return (invoke "f"))
(assert_return (invoke "direct"))
