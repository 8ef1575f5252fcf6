// Go calls C, which calls Go again, twice over.
package main

// int bridge_call(int depth);
// int bridge_crash(void);
import "C"

import "os"

//export reenter
func reenter(depth C.int) C.int {
	if depth > 0 {
		return C.bridge_call(depth-1) + 1
	}
	if os.Args[1] == "parked" {
		rest()
	}
	return C.bridge_crash() // reenter
}

func enter() {
	C.bridge_call(1)
}

func init() {
	scenes["cgo"] = enter
	scenes["parked"] = enter
}
