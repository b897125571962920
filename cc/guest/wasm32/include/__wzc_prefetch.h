/* Wasm has no prefetch, so clang drops it. This leaves a mark that `wzc compile` knows, and that other
 * engines optimise away. The number is the manifest's PREFETCH_MARK. */
#pragma clang system_header

#define __builtin_prefetch(address, ...)                                       \
  __extension__({                                                              \
    __asm__ __volatile__("local.get %0\n i32.const 0x66707a77\n drop\n drop"   \
                         :                                                     \
                         : "r"((const volatile void *)(address)));             \
  })
