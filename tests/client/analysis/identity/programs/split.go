// Spends four fifths of its time under heavy, and the rest under light.
package main

import (
	"fmt"
	"time"
)

//go:noinline
func step(value uint64) uint64 {
	for index := 0; index < 1000; index++ {
		value = value*6364136223846793005 + 1 // the hot line
	}
	return value
}

type worker struct{ value uint64 }

//go:noinline
func (w *worker) heavy() {
	for index := 0; index < 400; index++ {
		w.value = step(w.value)
	}
}

//go:noinline
func (w *worker) light() {
	for index := 0; index < 100; index++ {
		w.value = step(w.value)
	}
}

func main() {
	w := worker{}
	for start := time.Now(); time.Since(start) < 2*time.Second; {
		w.heavy()
		w.light()
	}
	fmt.Println(w.value != 0)
}
