// What Go leaves unevaluated, ignores or keeps apart, and the errors with which it fails.
package main

import (
	"fmt"
	"runtime"
	"unsafe"
)

type grid struct{ rows [3]int }

type padded struct {
	a int32
	_ int32
}

type row [2]any

type box[T any] struct{}

func key[T any]() any {
	type key struct{}
	return key{}
}

func length[T any](p *[2]T) int { return len(*p) }

func failure(f func()) (cause any) {
	defer func() { cause = recover() }()
	f()
	return nil
}

func main() {
	var nowhere *grid
	var rows *[3]int
	var index any
	for i := range nowhere.rows {
		fmt.Print(i)
	}
	for index = range *rows {
	}
	fmt.Println(index, len(*rows), length[int](nil))
	fmt.Println(failure(func() { fmt.Println(&*rows) }))
	fmt.Println(failure(func() {
		for range *func() *[3]int { return nil }() {
		}
	}))

	raw := [2]int32{1, 2}
	dirty := *(*padded)(unsafe.Pointer(&raw))
	fmt.Println(dirty == padded{a: 1}, map[padded]int{{a: 1}: 7}[dirty], [1]padded{dirty} == [1]padded{{a: 1}})
	fmt.Println(row{1, "a"} == [2]any{1, "a"}, [2]any{1, "a"} != row{1, "b"})

	type local int
	fmt.Println(key[int]() == key[int](), key[int]() == key[string]())
	fmt.Printf("%T %T %T\n", key[int](), key[local](), box[[]local]{})

	for _, n := range []int{-1, 3} {
		fmt.Println(failure(func() { _ = make([]int, n, 2) }))
	}
	for _, held := range []any{nil, 1} {
		asInterface, asString := failure(func() { _ = held.(error) }), failure(func() { _ = held.(string) })
		fmt.Println(asInterface.(*runtime.TypeAssertionError), asString.(*runtime.TypeAssertionError))
	}
}
