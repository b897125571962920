// Go needs SIGSEGV for nil pointers and SIGURG to preempt, and must keep both beside wzc.
package main

// #cgo LDFLAGS: -ltraps
// void many_traps(void);
import "C"

import (
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
)

var recovered atomic.Int32
var nowhere *int

func fault() {
	defer func() {
		if recover() != nil {
			recovered.Add(1)
		}
	}()
	*nowhere = 1
}

func main() {
	// A collection hangs unless a signal preempts this.
	go func() {
		for {
		}
	}()
	var workers sync.WaitGroup
	for worker := 0; worker < 4; worker++ {
		workers.Add(1)
		go func() {
			defer workers.Done()
			for round := 0; round < 4; round++ {
				C.many_traps()
				fault()
				runtime.GC()
			}
		}()
	}
	workers.Wait()
	fmt.Println("Go recovered from", recovered.Load(), "faults of its own")
}
