/* The functions of shapes.wat as a native library, declared as a generated header declares them. */

#include <stdint.h>

#if __has_attribute(__noplt__)
#define LINKAGE __attribute__((__noplt__))
#else
#define LINKAGE
#endif

typedef struct native native;
typedef int32_t native_callback(native *, int32_t, int32_t);
struct native {
  native_callback *import;
};

LINKAGE int32_t native_add(native *, int32_t, int32_t);
LINKAGE int32_t native_outer(native *, int32_t, int32_t);
LINKAGE int32_t native_call_import(native *, int32_t, int32_t);
LINKAGE int32_t native_call_pointer(native *, native_callback *, int32_t, int32_t);
