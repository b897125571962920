// The library that host.go calls.
// needs: go
// guest: ../probe.wat
// guest: ../../cases/trap_in_foreign_host.wat
// flags: -shared -fPIC -o libtraps.so
// run: CGO_ENABLED=1 CGO_LDFLAGS="-L$PWD -Wl,-rpath,$PWD" go run "$SOURCES/host.go"
// stdout: Go recovered from 16 faults of its own

#include "many_traps.h"
