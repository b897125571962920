/* Loads each file by path, and prints whether the loader accepted it. */

#include <stdio.h>
#include <wzc.h>

int main(int argc, char **argv) {
  for (int i = 1; i < argc; i++) {
    wzc_module *module;
    wzc_status status = wzc_module_load(argv[i], &module);
    puts(status == WZC_OK ? "accepted" : status == WZC_ERROR_INVALID_MODULE ? "rejected" : "failed");
    wzc_module_delete(module);
  }
  return 0;
}
