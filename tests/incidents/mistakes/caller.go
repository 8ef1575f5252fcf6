// Usage: caller CASE. Calls libplain.so as each case says.
package main

// #cgo LDFLAGS: -L. -lplain -Wl,-rpath,$ORIGIN
// void handle_by_leaving(void), handle_by_default(void);
// void handle_by_chaining(void), handle_on_own_stack(void);
import "C"
import "os"

//go:noinline
func sizeOf(size *int, recovers bool) int {
	if recovers {
		defer func() { _ = recover() }()
	}
	return *size
}

func main() {
	switch os.Args[1] {
	case "handlerThatLeaves":
		C.handle_by_leaving()
	case "noHandler":
		C.handle_by_default()
	case "handlerOnOwnStack":
		C.handle_on_own_stack()
	case "handlerThatChains":
		C.handle_by_chaining()
	}
	sizeOf(nil, true)
	sizeOf(nil, false)
}
