// The library that Host.java loads.
// needs: java
// guest: ../probe.wat
// guest: ../../cases/trap_in_foreign_host.wat
// link: shared
// flags: -shared -fPIC -o libtraps.so
// run: java -Djava.library.path=. "$SOURCES/Host.java"
// stdout: Java recovered from 24 faults of its own

#include "many_traps.h"

void Java_Host_manyTraps(void *environment, void *type) {
  (void)environment, (void)type;
  many_traps();
}
