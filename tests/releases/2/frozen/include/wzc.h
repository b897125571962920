/* The runtime of wzc, for C99 and C++17. Link with -lwzc. The manual is docs/reference/c-api.md.
 *
 * One thread at a time may use an instance and the instances linked to it; only wzc_interrupt
 * may be called beside it. Modules and snapshots may be used by many threads at once.
 *
 * A function that fails returns a status other than WZC_OK, leaves NULL in the object that it was
 * to create, and says more in wzc_last_error. Every *_delete function accepts NULL. */

#ifndef WZC_H
#define WZC_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define WZC_MUST_USE [[nodiscard]]
#define WZC_CAST(type, value) reinterpret_cast<type>(value)
#define WZC_NULL nullptr
extern "C" {
#else
#define WZC_MUST_USE __attribute__((warn_unused_result))
#define WZC_CAST(type, value) ((type)(value))
#define WZC_NULL NULL
#endif

typedef struct wzc_instance wzc_instance;
typedef struct wzc_module wzc_module;
typedef struct wzc_imports wzc_imports;
typedef struct wzc_snapshot wzc_snapshot;
typedef struct wzc_fiber wzc_fiber;
typedef struct wzc_wasi_config wzc_wasi_config; /* see wzc_wasi.h */

/* Wasm names may hold NUL, so each comes with its length. This gives both for a string literal. */
#define WZC_NAME(literal) ("" literal), (sizeof(literal) - 1)

/* ---- Statuses ---- */

/* Later versions add codes. Those from 1 to 255 are traps. */
typedef int32_t wzc_status;

enum {
  WZC_OK = 0,

  WZC_TRAP_UNREACHABLE = 1,
  WZC_TRAP_OUT_OF_BOUNDS = 2,
  WZC_TRAP_DIVIDE_BY_ZERO = 3,
  WZC_TRAP_INTEGER_OVERFLOW = 4,
  WZC_TRAP_INVALID_CONVERSION = 5,
  WZC_TRAP_TABLE_OUT_OF_BOUNDS = 6,
  WZC_TRAP_UNDEFINED_ELEMENT = 7,
  WZC_TRAP_UNINITIALIZED_ELEMENT = 8,
  WZC_TRAP_CALL_TYPE_MISMATCH = 9,
  WZC_TRAP_STACK_EXHAUSTED = 10,
  WZC_TRAP_INTERRUPTED = 11,
  WZC_TRAP_HOST = 12,
  WZC_TRAP_FLOATING_POINT = 13,
  WZC_TRAP_NULL_REFERENCE = 14,
  WZC_TRAP_NULL_FUNCTION = 15,
  WZC_TRAP_NULL_EXCEPTION = 16,
  WZC_TRAP_UNCAUGHT_EXCEPTION = 17,
  WZC_TRAP_UNALIGNED_ATOMIC = 18,
  WZC_TRAP_UNSHARED_WAIT = 19,
  WZC_TRAP_INVALID_HANDLE = 20,
  WZC_TRAP_RESOURCE_EXHAUSTED = 21,
  WZC_TRAP_EXIT = 22,
  WZC_TRAP_DENIED = 23,
  WZC_TRAP_UNSUPPORTED_INSTRUCTION = 24,
  WZC_TRAP_PROCESS_LOST = 25,

  WZC_ERROR_INVALID_ARGUMENT = 256,
  WZC_ERROR_OUT_OF_MEMORY = 257,   /* or out of address space, or of mappings */
  WZC_ERROR_LIMIT = 258,           /* the request exceeds a limit of the instance */
  WZC_ERROR_INVALID_MODULE = 259,  /* malformed, too new, or rejected by the verifier */
  WZC_ERROR_UNSUPPORTED_CPU = 260,
  WZC_ERROR_MISSING_IMPORT = 261,
  WZC_ERROR_NOT_FOUND = 262,
  WZC_ERROR_TYPE_MISMATCH = 263,
  WZC_ERROR_BUSY = 264,            /* not while the instance is running, or no longer */
  WZC_ERROR_SYSTEM = 265,          /* a file could not be read, or a system call failed */
  WZC_ERROR_INTERNAL = 266,        /* a bug in wzc */
  WZC_ERROR_UNSUPPORTED = 267,     /* not for this instance, such as a reset of a linked one */
  WZC_ERROR_OUT_OF_RANGE = 268
};

static inline int wzc_is_trap(wzc_status status) { return status > 0 && status < 256; }

/* A short, static text for any status. */
const char *wzc_status_text(wzc_status);

/* The detail of this thread's last failure in a wzc_* function or in NAME_new, valid until its
 * next one. A trap in a direct call does not set it: see wzc_trap_status. */
const char *wzc_last_error(void);

/* The version of the library, such as "0.1.0". */
const char *wzc_version(void);

/* ---- Values and functions ---- */

/* A reference is a handle that means something to one instance; 0 is null. */
typedef uint32_t wzc_ref;

/* Passed in a vector register, and convertible to and from __m128i. */
typedef long long wzc_v128 __attribute__((vector_size(16)));

typedef union wzc_value {
  int32_t i32;
  int64_t i64;
  float f32;
  double f64;
  wzc_v128 v128;
  wzc_ref ref;
} wzc_value;

/* A signature is text: "(i32, f64) -> i64", "() -> ()", "(v128) -> (i32, externref)".
 *
 * A C function of that signature takes a wzc_instance * and then the parameters, and returns the
 * first result. That holds for exports, imports and callbacks alike. wzc_function stands for any
 * of them; cast to and from it. */
typedef void (*wzc_function)(void);
#define WZC_FUNCTION(function) WZC_CAST(wzc_function, function)

/* Where results after the first go: result n is element n. Read them right after a call. A host
 * function writes them last of all, each through the member of its type: the guest can read the
 * rest of the union, which a copy of a whole one would fill with the host's leftovers. */
wzc_value *wzc_results(wzc_instance *);

/* ---- Instances ---- */

/* Start from WZC_OPTIONS_INIT. A field that is 0 has its default. */
typedef struct wzc_options {
  size_t size;                  /* sizeof(wzc_options), so that it can grow */
  uint64_t max_memory;          /* bytes in its memories; the default is the whole 4 GiB */
  void *user_data;              /* stays in the host */
  uint64_t max_table_elements;  /* in its tables; the default is 10,000,000 */
  size_t max_stack;             /* bytes of the caller's stack for the guest; the default is 3 MiB */
  size_t callback_stack;        /* bytes left for a host function; the default is 16 KiB */
  uint64_t timeout_ns;          /* a deadline, set as creation begins and at each reset */
  const wzc_imports *imports;   /* for what NAME_imports does not give; needed only in the call */
  const wzc_wasi_config *wasi;  /* needed only in the call */
  uint64_t max_address_space;   /* bytes that its memories reserve; the default is 1 TiB */
} wzc_options;

#define WZC_OPTIONS_INIT {sizeof(wzc_options), 0, WZC_NULL, 0, 0, 0, 0, WZC_NULL, WZC_NULL, 0}

/* Runs the start function and _initialize. The options may be NULL. */
WZC_MUST_USE wzc_status wzc_instance_new(const wzc_module *, const wzc_options *,
                                         wzc_instance **out);
void wzc_instance_delete(wzc_instance *);

/* Back to the state after its creation. WZC_ERROR_BUSY, and no effect, while it is running. */
WZC_MUST_USE wzc_status wzc_reset(wzc_instance *);

void *wzc_user_data(wzc_instance *);

/* ---- Modules loaded by path ---- */

/* Reads a file of `wzc compile`, verifies it, and maps the very bytes that were verified. A module
 * may be deleted before its instances. */
WZC_MUST_USE wzc_status wzc_module_load(const char *path, wzc_module **out);
WZC_MUST_USE wzc_status wzc_module_load_bytes(const void *bytes, size_t length, wzc_module **out);
void wzc_module_delete(wzc_module *);

/* ---- Exports by name ---- */

/* The export as a C function for direct calls on any instance of the same module, if it has this
 * signature. After a trap it returns 0, so check wzc_trap_status. */
WZC_MUST_USE wzc_status wzc_find_function(wzc_instance *, const char *name, size_t name_length,
                                          const char *signature, wzc_function *out);

/* Calls an export whose signature is known only at run time. The arrays may be the same. */
WZC_MUST_USE wzc_status wzc_call(wzc_instance *, const char *name, size_t name_length,
                                 const char *signature, const wzc_value *arguments,
                                 wzc_value *results);

/* `type` is the text of a value type, such as "i32". */
WZC_MUST_USE wzc_status wzc_global_get(wzc_instance *, const char *name, size_t name_length,
                                       const char *type, wzc_value *out);
WZC_MUST_USE wzc_status wzc_global_set(wzc_instance *, const char *name, size_t name_length,
                                       const char *type, const wzc_value *value);

/* The index of an exported memory or table, for the functions below. */
WZC_MUST_USE wzc_status wzc_find_memory(wzc_instance *, const char *name, size_t name_length,
                                        uint32_t *memory);
WZC_MUST_USE wzc_status wzc_find_table(wzc_instance *, const char *name, size_t name_length,
                                       uint32_t *table);

/* ---- Memories and tables ---- */

/* NULL unless all of the range is in memory 0, and none in the null page that a guest of `wzc cc`
 * has at its start. All of the memory, and the empty range at 0, can always be had: asking for
 * either makes that page harmless to touch. Memory never moves, so the pointer is good until the
 * instance is reset or deleted. The guest may change the bytes in any call. */
void *wzc_memory(wzc_instance *, uint64_t offset, size_t length);
/* In bytes; 0 without a memory. */
uint64_t wzc_memory_size(wzc_instance *);

/* The same for any memory. */
void *wzc_memory_at(wzc_instance *, uint32_t memory, uint64_t offset, size_t length);
uint64_t wzc_memory_size_at(wzc_instance *, uint32_t memory);
/* By pages of 64 KiB. */
WZC_MUST_USE wzc_status wzc_memory_grow(wzc_instance *, uint32_t memory, uint64_t pages);

/* 0 if there is no such table. */
uint64_t wzc_table_size(wzc_instance *, uint32_t table);
WZC_MUST_USE wzc_status wzc_table_get(wzc_instance *, uint32_t table, uint64_t index, wzc_ref *out);
WZC_MUST_USE wzc_status wzc_table_set(wzc_instance *, uint32_t table, uint64_t index, wzc_ref);
WZC_MUST_USE wzc_status wzc_table_grow(wzc_instance *, uint32_t table, uint64_t count, wzc_ref);

/* ---- Callbacks ---- */

typedef struct wzc_callback {
  uint32_t pointer; /* its index in table 0, which is a function pointer to a guest written in C */
  uint32_t serial;  /* tells it from later callbacks at that index */
} wzc_callback;

/* Puts a host function into table 0, until it is removed or the instance is reset. */
WZC_MUST_USE wzc_status wzc_callback_add(wzc_instance *, const char *signature, wzc_function,
                                         void *data, wzc_callback *out);
/* From now on the guest traps if it calls the pointer. Does nothing if it is gone already. */
void wzc_callback_remove(wzc_instance *, wzc_callback);
/* The `data` of the callback that the guest has just called. Read it before calling the guest. */
void *wzc_callback_data(wzc_instance *);

/* ---- Imports and linking ---- */

/* A set of named items for wzc_options.imports. A later item hides an earlier one of its name. */
WZC_MUST_USE wzc_status wzc_imports_new(wzc_imports **out);
void wzc_imports_delete(wzc_imports *);

WZC_MUST_USE wzc_status wzc_imports_add_function(wzc_imports *, const char *module,
                                                 size_t module_length, const char *name,
                                                 size_t name_length, const char *signature,
                                                 wzc_function);

/* An immutable global of a number or vector type. */
WZC_MUST_USE wzc_status wzc_imports_add_constant(wzc_imports *, const char *module,
                                                 size_t module_length, const char *name,
                                                 size_t name_length, const char *type,
                                                 const wzc_value *);

enum { WZC_MEMORY_SHARED = 1, WZC_MEMORY_64 = 2 };
#define WZC_NO_MAXIMUM UINT64_MAX

/* A new memory, the same for every instance that imports it from this set. If it is
 * WZC_MEMORY_SHARED, those instances may run on different threads. Otherwise they and the set count
 * as linked. */
WZC_MUST_USE wzc_status wzc_imports_add_memory(wzc_imports *, const char *module,
                                               size_t module_length, const char *name,
                                               size_t name_length, uint64_t minimum_pages,
                                               uint64_t maximum_pages, uint32_t flags);

/* Every export of an instance, under one module name. The set then counts as linked to the
 * instance, and keeps it alive. Linked instances are freed when the last of them is deleted. */
WZC_MUST_USE wzc_status wzc_imports_add_instance(wzc_imports *, const char *module,
                                                 size_t module_length, wzc_instance *);

/* ---- Traps ---- */

/* WZC_OK, or the first trap. It sticks: later calls return it without running. */
static inline wzc_status wzc_trap_status(const wzc_instance *instance) {
  return __atomic_load_n(WZC_CAST(const wzc_status *, instance) - 2, __ATOMIC_RELAXED);
}

/* In a host function: the guest traps with WZC_TRAP_HOST when it returns. */
void wzc_raise(wzc_instance *);
/* Goes on with the state that the trap left. Does nothing while the instance is running. */
void wzc_clear_trap(wzc_instance *);

/* After a longjmp or a C++ exception has skipped guest frames, the instance counts as running.
 * This makes it idle and trapped. No call into it may still be on any stack. */
void wzc_abandon(wzc_instance *);

/* If the trap was an access out of bounds at a known place, stores its offset from the start of
 * its memory and returns 1. */
int wzc_trap_offset(wzc_instance *, uint64_t *offset);

/* The guest's frames at the trap, innermost first. Of a deep stack only the innermost are kept. */
size_t wzc_trap_frame_count(wzc_instance *);
/* The name of a frame's function, without a final NUL, and the offset in the module's code. NULL
 * if there is no such frame. The name is the guest's text, and lives as long as the instance. */
const char *wzc_trap_frame(wzc_instance *, size_t index, size_t *name_length, uint32_t *offset);

/* All of the above as printable lines. Fills the buffer and returns a length as snprintf does. */
size_t wzc_trap_describe(wzc_instance *, char *buffer, size_t capacity);

/* ---- Time-outs ---- */

/* From any thread. On an idle instance it stops the next call. A host function that is running
 * finishes first. */
void wzc_interrupt(wzc_instance *);

/* Interrupts the instance after this long, in place of any earlier deadline. The first use starts
 * the runtime's only thread. A deadline that could not stop a guest on this thread is refused. */
WZC_MUST_USE wzc_status wzc_deadline_set(wzc_instance *, uint64_t nanoseconds);
/* Once this returns, the deadline either has set the trap or never will. */
void wzc_deadline_cancel(wzc_instance *);

/* For how long a process sandbox and its host each spin for the other before they sleep. Other
 * instances ignore it. */
void wzc_spin_set(wzc_instance *, uint64_t nanoseconds);

/* ---- Snapshots ---- */

/* Freezes an idle instance's memory, globals and tables. It may outlive the instance. */
WZC_MUST_USE wzc_status wzc_snapshot_new(wzc_instance *, wzc_snapshot **out);
void wzc_snapshot_delete(wzc_snapshot *);

/* A new instance in that state, with the same host functions; wzc_reset goes back to it. It may
 * be cast to the module's own type. The options may be NULL. */
WZC_MUST_USE wzc_status wzc_snapshot_fork(const wzc_snapshot *, const wzc_options *,
                                          wzc_instance **out);

/* ---- The process ---- */

/* Lets guests run on a stack that is not a thread's own. A switch needs no call. */
WZC_MUST_USE wzc_status wzc_fiber_new(void *lowest_address, size_t size, wzc_fiber **out);
void wzc_fiber_delete(wzc_fiber *);
/* Call this on the new thread if a fiber moves while it is inside a host function. */
void wzc_fiber_adopt(wzc_fiber *);

/* Unblocks wzc's signals on this thread. Only a thread that blocks signals needs it. */
WZC_MUST_USE wzc_status wzc_prepare_thread(void);

/* How many slots of deleted instances are kept for new ones. 0 frees all of them. */
void wzc_set_pool_size(size_t slots);

/* Start from WZC_SIGNAL_OPTIONS_INIT. A field that is 0 has its default. */
typedef struct wzc_signal_options {
  size_t size;                 /* sizeof(wzc_signal_options), so that it can grow */
  int host_handles_faults;     /* install no handler of SIGSEGV, SIGBUS, SIGILL and SIGFPE */
  int host_handles_interrupts; /* install no handler of the interrupt signal */
  int interrupt_signal;        /* the default is SIGURG */
  int reserved;                /* must be 0 */
} wzc_signal_options;

#define WZC_SIGNAL_OPTIONS_INIT {sizeof(wzc_signal_options), 0, 0, 0, 0}

/* Optional. WZC_ERROR_BUSY once an instance has been created. */
WZC_MUST_USE wzc_status wzc_configure_signals(const wzc_signal_options *);

/* For a host's own SA_SIGINFO handler of SIGSEGV, SIGBUS, SIGILL, SIGFPE and the interrupt signal.
 * Pass its three arguments. If the result is 1, the signal was wzc's: return from the handler. */
int wzc_handle_signal(int signal, void *siginfo, void *ucontext);

/* ---- For generated headers ---- */

/* Supplies the WASI imports. Only the header of a module that has some names it, so that other
 * hosts link no WASI. */
typedef struct wzc_provider wzc_provider;
const wzc_provider *wzc_wasi_provider(void);

/* Instantiates a module that is linked into the program, and stays so. Element n of `functions`
 * is the module's nth imported function, of that import's signature, or NULL to leave it to
 * wzc_options.imports and then to the provider, which may be NULL. */
WZC_MUST_USE wzc_status wzc_instance_new_linked(const void *descriptor, const wzc_options *,
                                                const wzc_function *functions, size_t count,
                                                const wzc_provider *, wzc_instance **out);

/* Starts a library in a process sandbox. <wzc/process.h> has the first two arguments. */
typedef struct wzc_engine wzc_engine;
typedef struct wzc_process_library wzc_process_library;
WZC_MUST_USE wzc_status wzc_instance_new_process(const wzc_engine *, const wzc_process_library *,
                                                 const wzc_options *, wzc_instance **out);

#ifdef __cplusplus
}
#endif

#endif
