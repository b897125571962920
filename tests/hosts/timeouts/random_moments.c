// Wherever an interrupt or a trap strikes, the host gets its callee-saved registers back.
// The guest keeps many values live across calls of each kind, so it saves and uses all of them.

/* wat restless
(module
  (import "host" "call" (func $host (param i64) (result i64)))
  (memory 1)
  (table 2 funcref)
  (elem (i32.const 0) $mix $host)
  (func $mix (param $n i64) (result i64)
    (local $a i64) (local $b i64) (local $c i64) (local $d i64) (local $e i64) (local $f i64)
    (if (i64.eqz (local.get $n)) (then (return (i64.const 1))))
    (local.set $a (i64.load (i32.const 0)))
    (local.set $b (i64.load (i32.const 8)))
    (local.set $c (i64.load (i32.const 16)))
    (local.set $d (i64.load (i32.const 24)))
    (local.set $e (call $mix (i64.sub (local.get $n) (i64.const 1))))
    (local.set $f (call_indirect (param i64) (result i64)
      (i64.shr_u (local.get $n) (i64.const 1))
      (i32.wrap_i64 (i64.and (local.get $n) (i64.const 1)))))
    (memory.copy (i32.const 64) (i32.const 0) (i32.wrap_i64 (local.get $n)))
    (i64.store (i32.const 0) (i64.add (local.get $b) (call $host (local.get $e))))
    (i64.store (i32.const 8) (i64.xor (local.get $c) (local.get $f)))
    (i64.store (i32.const 16) (i64.mul (local.get $d) (local.get $n)))
    (i64.store (i32.const 24) (i64.sub (local.get $a) (local.get $e)))
    (local.get $f))
  (func (export "work") (param i32)
    (drop (call $mix (i64.extend_i32_u (local.get 0)))))
  (func (export "fault") (param i32)
    (i64.store (local.get 0) (call $mix (i64.const 3)))))
*/

#include <semaphore.h>

#include "restless.wzc.h"
#include "support.h"

/* Calls an export with known values in rbx, rbp and r12 to r15, and returns the bits that differ
 * in any of them afterwards. */
uint64_t call_watching_registers(wzc_instance *, int32_t argument, wzc_function);
__asm__(
    ".pushsection .text\n"
    "call_watching_registers:\n"
    "  .irp register, rbx, rbp, r12, r13, r14, r15\n"
    "    push %\\register\n"
    "  .endr\n"
    "  .set mark, 0x1357246813572468\n"
    "  .irp register, rbx, rbp, r12, r13, r14, r15\n"
    "    .set mark, mark + 0x0101010101010101\n"
    "    movabs $mark, %\\register\n"
    "  .endr\n"
    "  sub $8, %rsp\n"
    "  call *%rdx\n"
    "  add $8, %rsp\n"
    "  xor %eax, %eax\n"
    "  .irp register, r15, r14, r13, r12, rbp, rbx\n"
    "    movabs $mark, %rcx\n"
    "    .set mark, mark - 0x0101010101010101\n"
    "    xor %\\register, %rcx\n"
    "    or %rcx, %rax\n"
    "    pop %\\register\n"
    "  .endr\n"
    "  ret\n"
    ".popsection\n");

static sem_t wanted, sent;

static int64_t host(restless *guest, int64_t value) {
  (void)guest;
  return value + 1;
}

static void *interrupt_on_request(void *instance) {
  while (sem_wait(&wanted) == 0) {
    nanosleep(&(struct timespec){0, rand() % 20000}, NULL);
    wzc_interrupt(instance);
    sem_post(&sent);
  }
  return NULL;
}

int main(void) {
  restless *guest;
  wzc_function work, fault;
  CHECK_OK(restless_new(NULL, &(restless_imports){host}, &guest));
  wzc_instance *instance = restless_instance(guest);
  CHECK_OK(wzc_find_function(instance, WZC_NAME("work"), "(i32) -> ()", &work));
  CHECK_OK(wzc_find_function(instance, WZC_NAME("fault"), "(i32) -> ()", &fault));

  CHECK_EQUAL(call_watching_registers(instance, -8, fault), 0);
  CHECK_STATUS(wzc_trap_status(instance), WZC_TRAP_OUT_OF_BOUNDS);
  wzc_clear_trap(instance);
  CHECK_EQUAL(call_watching_registers(instance, INT32_MAX, work), 0);
  CHECK_STATUS(wzc_trap_status(instance), WZC_TRAP_STACK_EXHAUSTED);

  sem_init(&wanted, 0, 0);
  sem_init(&sent, 0, 0);
  start_thread(interrupt_on_request, instance);
  long rounds = short_or_long(2000, 100000), inside = 0;
  for (long round = 0; round < rounds; round++) {
    wzc_clear_trap(instance);
    sem_post(&wanted);
    /* Short calls put interrupts into the entry's first and last instructions too. */
    while (wzc_trap_status(instance) == WZC_OK)
      CHECK_EQUAL(call_watching_registers(instance, round % 8, work), 0);
    CHECK_STATUS(wzc_trap_status(instance), WZC_TRAP_INTERRUPTED);
    while (sem_wait(&sent) != 0) continue;
    inside += wzc_trap_frame_count(instance) > 0;
  }
  printf("%ld interrupts, of which %ld unwound guest frames\n", rounds, inside);
  CHECK(inside > 0);
}
