// Usage: scenes SCENE. With cgo, bridge.go adds scenes of its own.
package main

import (
	"bufio"
	"errors"
	"fmt"
	"math/rand"
	"os"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"time"
)

type Account struct {
	balance int
	mutex   sync.Mutex
}

var checking, savings Account
var nobody *Account

func (account *Account) peek() int {
	return account.balance // peek
}

//go:noinline
func audit() {
	fmt.Println(nobody.peek()) // audit
}

//go:noinline
func refuse(reason any) {
	panic(reason) // refuse
}

//go:noinline
func transfer(from, to *Account, both *sync.WaitGroup) {
	from.mutex.Lock()
	defer from.mutex.Unlock()
	both.Done()
	both.Wait()
	to.mutex.Lock() // transfer
	to.mutex.Unlock()
}

//go:noinline
func touch(account *Account) {
	account.mutex.Lock()
	defer account.mutex.Unlock()
	account.balance++
}

// It lets go of the mutex for a while, with its Unlock still deferred.
//
//go:noinline
func pause(account *Account, turn chan int) {
	account.mutex.Lock()
	defer account.mutex.Unlock()
	account.mutex.Unlock()
	turn <- 1
	<-turn
	account.mutex.Lock()
}

//go:noinline
func expect(account *Account, paid *sync.Cond, turn chan int) {
	account.mutex.Lock()
	defer account.mutex.Unlock()
	turn <- 1
	paid.Wait()
}

//go:noinline
func touchTwice(account *Account) {
	account.mutex.Lock()
	defer account.mutex.Unlock()
	touch(account)
}

func flood(pipe *os.File) {
	pipe.Write(make([]byte, 1<<20))
}

func gather(group *sync.WaitGroup) {
	group.Wait()
}

func rest() {
	fmt.Println("ready")
	time.Sleep(time.Hour)
}

func await(orders chan int) {
	<-orders // await
}

func descend(depth int) int {
	return descend(depth+1) + 1
}

var scenes = map[string]func(){
	"nil":      audit,
	"panic":    func() { refuse("the till is empty") },
	"error":    func() { refuse(errors.New("no such account")) },
	"asleep":   func() { await(make(chan int)) },
	"unlocked": func() { checking.mutex.Unlock() },
	"overflow": func() { descend(0) },
	"exit":     func() { os.Exit(2) },
	"recovered": func() {
		defer func() { recover(); os.Exit(2) }()
		audit()
	},
	"deadlock": func() {
		var both sync.WaitGroup
		both.Add(2)
		go transfer(&checking, &savings, &both)
		go transfer(&savings, &checking, &both)
		both.Wait()
		rest()
	},
	// The waiter has held the mutex before, at the same place on its stack.
	"held": func() {
		taken := make(chan int)
		go func() { touch(&checking); taken <- 1; <-taken; touch(&checking) }()
		<-taken
		checking.mutex.Lock()
		taken <- 1
		rest()
	},
	"paused": func() {
		turn := make(chan int)
		go pause(&checking, turn)
		<-turn
		checking.mutex.Lock()
		turn <- 1
		rest()
	},
	"signalled": func() {
		turn, paid := make(chan int), sync.NewCond(&checking.mutex)
		go expect(&checking, paid, turn)
		<-turn
		checking.mutex.Lock()
		paid.Signal()
		rest()
	},
	"twice": func() {
		go touchTwice(&checking)
		rest()
	},
	// One writer waits for room, and the other for its turn at the descriptor.
	"semaphores": func() {
		reader, writer, _ := os.Pipe()
		var group sync.WaitGroup
		group.Add(1)
		go flood(writer)
		go flood(writer)
		go gather(&group)
		rest()
		reader.Close()
	},
	"crowd": func() {
		count, _ := strconv.Atoi(os.Args[2])
		orders := make(chan int)
		for i := 0; i < count; i++ {
			go await(orders)
		}
		rest()
	},
	"stops":   work,
	"samples": work,
}

// The rest works for ever, and prints its own stack at random points: see ../node/busy.js.
const samples = 300

var countdown, printed int
var input = bufio.NewReader(os.Stdin)

//go:noinline
func report() {
	addresses := make([]uintptr, 64)
	frames := runtime.CallersFrames(addresses[:runtime.Callers(1, addresses)])
	for more := true; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		if strings.HasSuffix(frame.File, "scenes.go") {
			fmt.Printf("%s:%d ", frame.Function, frame.Line)
		}
	}
	fmt.Println()
	if os.Args[1] == "stops" {
		input.ReadLine()
	} else if printed++; printed == samples {
		fmt.Println("ready")
	}
	countdown = rand.Intn(3000)
}

//go:noinline
func probe() {
	if countdown--; countdown < 0 && printed < samples {
		report()
	}
}

func measure(value int) int {
	probe()
	return value & 7
}

func climb[T int | uint](depth T) int {
	if depth == 0 {
		return measure(1)
	}
	return climb(depth-1) + measure(2)
}

func work() {
	for {
		climb(3)
	}
}

func main() {
	scenes[os.Args[1]]()
}
