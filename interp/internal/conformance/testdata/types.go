package main

import (
	"container/heap"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"
	"sort"
	"strings"
	"sync"
	"text/template"
	"time"
	"unsafe"
)

type Level uint8

func (l Level) String() string { return [...]string{"low", "high"}[l] }

func (l *Level) UnmarshalText(text []byte) error { *l = Level(len(text) - 3); return nil }

type meta struct {
	Seen  time.Duration `json:"seen"`
	level Level
}

type Tree[K comparable, V any] struct {
	meta
	Key   K
	Kids  []*Tree[K, V] `json:",omitempty"`
	ByKey map[K]V       `json:"-"`
	Level Level
}

func (t Tree[K, V]) Size() int { return 1 + len(t.Kids) }

type byLength []string

func (b byLength) Len() int           { return len(b) }
func (b byLength) Less(i, j int) bool { return len(b[i]) < len(b[j]) }
func (b byLength) Swap(i, j int)      { b[i], b[j] = b[j], b[i] }

type queue struct{ byLength }

func (q *queue) Push(x any) { q.byLength = append(q.byLength, x.(string)) }
func (q *queue) Pop() (x any) {
	x, q.byLength = q.byLength[q.Len()-1], q.byLength[:q.Len()-1]
	return x
}

type failure struct{ code int }

func (f failure) Error() string        { return fmt.Sprint("failure ", f.code) }
func (f failure) Is(target error) bool { return target == io.EOF }

type shouter struct {
	io.Writer
	sync.Mutex
}

func (s *shouter) Write(p []byte) (int, error) {
	s.Lock()
	defer s.Unlock()
	return s.Writer.Write([]byte(strings.ToUpper(string(p))))
}

type state func(int) state

type letter byte

type spaced struct {
	A int
	_ int
}

type grid struct {
	cells [100][100]int32
	small [3]meta
}

func sizeOf[T any](x T) uintptr { return unsafe.Sizeof(x) }

func main() {
	var tree Tree[string, Level]
	fmt.Println(json.Unmarshal([]byte(`{"seen":5,"Key":"a","Kids":[{"Key":"b"}],"Level":"high"}`), &tree))
	text, _ := json.Marshal(tree)
	tree.Kids, tree.level = nil, 1
	fmt.Printf("%s\n%v\n%+v\n%#v\n%T\n", text, tree, tree, tree, &tree)
	fmt.Println(template.Must(template.New("").Parse("{{.Size}} {{.Level}}\n")).Execute(&shouter{Writer: os.Stdout}, tree))
	t := reflect.TypeOf(tree)
	fmt.Println(t.Name(), t.PkgPath(), t.NumMethod(), t.Field(0).Anonymous, t.Field(0).IsExported(), t.Field(2).Tag)

	words := byLength{"ccc", "a", "bb"}
	sort.Sort(sort.Reverse(words))
	q := &queue{words}
	heap.Init(q)
	heap.Push(q, "")
	fmt.Printf("%q %q %v\n", heap.Pop(q), heap.Pop(q), q)

	err := fmt.Errorf("reading: %w", failure{3})
	found, ok := errors.AsType[failure](err)
	fmt.Println(errors.Is(err, io.EOF), errors.Is(err, failure{3}), errors.Is(err, failure{4}), found.code, ok)

	var step state
	step = func(n int) state { fmt.Print(n, " "); return step }
	step(1)(2)
	type Level struct{ Local bool }
	fmt.Printf("%T %T %v\n", step, struct{ io.Reader }{}, map[any]int{Level{}: 1, tree.Level: 2}[Level{}])
	fmt.Println(string([]letter("abc")[1:]), spaced{1, 2} == spaced{1, 3}, sizeOf(tree.meta), float32(int64(1<<62+1<<38+1)+int64(len(words)-3)))

	g := new(grid)
	for i := range g.small {
		p := &g.small[i]
		p.level, g.cells[i][99-i] = 1, int32(i)
	}
	copied := *g
	g.cells[2][97]++
	fmt.Println(copied.cells[2][95:], g.cells[2][97], copied.small, copied == *g)
}
