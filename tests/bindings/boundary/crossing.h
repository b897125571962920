/* A line that ends in a comment declares a function, and gives its type at the boundary of an x86-64
 * guest, or a part of the reason why it is left out. */

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef float floats __attribute__((vector_size(32)));
typedef long one_long __attribute__((vector_size(8)));
typedef enum { LOW, HIGH = 1 } level;
typedef struct { double only[1]; } boxed;
typedef struct { int x, y; } pair;
typedef struct { long a, b, c; } triple;
typedef struct { floats all; } lanes;
typedef struct { one_long only; } lane;
typedef struct __attribute__((packed)) { char c; int n; } packed;
typedef int handler(short);

struct hooks {
  void (*table[2])(float);
  struct inner {
    char *(**deep)(bool (*nested)(void), size_t);
  } *inner;
  char (*narrow)(char, double);
  int (*with_the_same_wasm_type)(int, double);
  triple (*returns_a_struct)(void);
  int (*variadic)(const char *, ...);
};

void nothing(void);                                    // () -> None
char small(bool, signed char, uint16_t, short);        // (U8, S8, U16, S16) -> S8
size_t wide(long, unsigned, uint64_t, level);          // (I64, I32, I64, I32) -> I64
float real(double, float);                             // (F64, F32) -> F32
void *pointers(const char *, int[], handler, pair *);  // (Pointer, Pointer, Pointer, Pointer) -> Pointer
int split(struct hooks *);                             // (Pointer) -> I32
int twin_of_int(int *);                                // (Pointer) -> I32
unsigned twin_of_unsigned(unsigned *);                 // (Pointer) -> I32
long alias(long, unsigned, uint64_t, level);           // (I64, I32, I64, I32) -> I64
boxed unbox(boxed);                                    // (F64) -> F64
triple large(int);                                     // (Pointer, I32) -> None
pair two(void);                                        // (Pointer) -> None
int takes_large(triple);                               // (Pointer) -> I32
int takes_packed(packed);                              // a struct by value
lanes large_vector(void);                              // a struct by value
void one_lane(lane);                                   // a long double or a vector
void vector(one_long);                                 // a long double or a vector
long double extended(void);                            // a long double or a vector
void complex(float _Complex);                          // a long double or a vector
void huge(__int128);                                   // a long double or a vector
int print(const char *, ...);                          // (Pointer, Pointer) -> I32
