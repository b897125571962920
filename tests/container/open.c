/* Has the dynamic loader open a file and find each of the symbols named after it. */

#include <assert.h>
#include <dlfcn.h>

int main(int argc, char **argv) {
  void *library = dlopen(argv[1], RTLD_NOW);
  assert(library && !dlsym(library, "wzcm_absent"));
  for (int i = 2; i < argc; i++) assert(dlsym(library, argv[i]));
  return dlclose(library);
}
