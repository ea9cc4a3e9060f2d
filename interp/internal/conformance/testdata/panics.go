package main

import (
	"errors"
	"fmt"
	"io"
	"reflect"
	"runtime"
	"slices"
	"sync"
	"text/template"
)

type guard struct{ name string }

func (g guard) catch() { fmt.Println(g.name, recover()) }

func (g guard) Catch() { fmt.Println(g.name, recover()) }

// made returns a func from package reflect, which calls f, or else recovers.
func made(f func()) func() {
	return reflect.MakeFunc(reflect.TypeOf(f), func([]reflect.Value) []reflect.Value {
		if f != nil {
			f()
		} else {
			fmt.Println("made", recover())
		}
		return nil
	}).Interface().(func())
}

type outer struct{ guard }

func try(f func()) {
	defer func() {
		r := recover()
		_, isFault := r.(runtime.Error)
		fmt.Println(r, isFault)
	}()
	f()
}

type burst []int

func (b burst) String() string { panic(guard{"in String"}) }

// Libraries that recover a panic see its own value.
func throughLibraries() {
	once := sync.OnceFunc(func() { panic(burst{1}) })
	for range 2 {
		func() {
			defer func() { fmt.Printf("%T\n", recover()) }()
			once()
		}()
	}
	fail := template.FuncMap{"fail": func() int { panic(io.EOF) }}
	err := template.Must(template.New("t").Funcs(fail).Parse("{{fail}}")).Execute(io.Discard, nil)
	fmt.Println(errors.Unwrap(errors.Unwrap(err)) == io.EOF)
	fmt.Printf("%+v\n", burst{})
}

func named() (n int, err error) {
	defer func() {
		if r := recover(); r != nil {
			n, err = n*2, fmt.Errorf("caught: %w", r.(error))
		}
	}()
	n = 21
	panic(errors.ErrUnsupported)
}

func deferredInRange() (log []int) {
	for v := range slices.Values([]int{1, 2, 3}) {
		defer func() { log = append(log, v) }()
	}
	return []int{0}
}

func depth(n int) int {
	if n == 0 {
		panic("bottom")
	}
	return depth(n-1) + 1
}

func main() {
	var (
		xs     []int
		m      map[string]int
		p      *guard
		f      func()
		s      fmt.Stringer
		boxed  any = "text"
		zero       = len(xs)
		closed     = make(chan int)
	)
	close(closed)
	for _, f := range []func(){
		func() { _ = xs[zero] }, func() { _ = xs[:zero+1] }, func() { _ = "abc"[zero+4:] }, func() { m["k"] = 1 },
		func() { _ = p.name }, func() { f() }, func() { _ = s.String() }, func() { _ = 1 / zero }, func() { _ = 1 << (zero - 1) },
		func() { _ = boxed.(int) }, func() { _ = boxed.(error) }, func() { _ = s.(any) }, func() { _ = make([]int, zero-1) },
		func() { closed <- 1 }, func() { close(closed) }, func() { panic(nil) }, func() { _ = any(xs) == any(xs) },
		func() { _ = [2]int(xs) }, func() { defer panic("second"); panic("first") }, func() { depth(20000) },
		func() { defer guard{"direct"}.catch(); panic(1) },
		func() { catch := guard{"bound"}.catch; defer catch(); panic(2) },
		func() { var c interface{ catch() } = &outer{guard{"promoted"}}; defer c.catch(); panic(3) },
		func() { defer func() { guard{"too deep"}.catch() }(); panic(4) },
		func() { defer func() { defer recover() }(); panic(5) },
		func() { defer recover(); panic(6) },
		func() { defer reflect.ValueOf(guard{"reflected"}).Method(0).Interface().(func())(); panic(7) },
		func() { defer made(func() { guard{"too deep"}.catch() })(); panic(8) },
		func() { defer made(nil)(); panic(9) },
		func() {
			do := reflect.ValueOf(new(sync.Once)).MethodByName("Do").Interface().(func(func()))
			defer do(guard{"behind a library"}.catch)
			panic(10)
		},
	} {
		try(f)
	}
	fmt.Println(named())
	throughLibraries()
	fmt.Println(deferredInRange())
	done := make(chan bool)
	go func() {
		defer close(done)
		defer fmt.Println("deferred on Goexit")
		runtime.Goexit()
	}()
	<-done
}
