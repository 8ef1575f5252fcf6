// Go calls C, which calls Go again, twice over.
package main

// int bridge_call(int depth);
// int bridge_crash(void);
// void bridge_join(void);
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

//export greet
func greet() {
	os.Stdout.WriteString("ready\n")
}

func enter() {
	C.bridge_call(1)
}

func init() {
	scenes["cgo"] = enter
	scenes["parked"] = enter
	scenes["joined"] = func() { C.bridge_join() }
}
