package realtype

import (
	"encoding/json"
	"fmt"
	"reflect"
	"runtime"
	"testing"
	"unsafe"
)

var (
	intType    = reflect.TypeFor[int]()
	stringType = reflect.TypeFor[string]()
)

func TestVerify(t *testing.T) {
	if err := Verify(); err != nil {
		t.Fatal(err)
	}
}

// stringMethod returns a String method on receiver that prefixes the int that the receiver holds.
func stringMethod(receiver reflect.Type, prefix string) []Method {
	fn := reflect.MakeFunc(reflect.FuncOf([]reflect.Type{receiver}, []reflect.Type{stringType}, false),
		func(in []reflect.Value) []reflect.Value {
			return []reflect.Value{reflect.ValueOf(fmt.Sprint(prefix, reflect.Indirect(in[0]).Int()))}
		})
	return []Method{{Name: "String", Type: reflect.TypeFor[func() string](), Func: fn}}
}

func TestMethodAddedAfterUse(t *testing.T) {
	level := Named("main", "main.Level", intType)
	v := reflect.ValueOf(7).Convert(level).Interface()
	for range 100_000 { // enough to fill the caches at fmt's type switches
		if got := fmt.Sprint(v); got != "7" {
			t.Fatalf("without a method: %s", got)
		}
	}
	err := SetMethods(level, stringMethod(level, "level"), stringMethod(reflect.PointerTo(level), "level"))
	if err != nil {
		t.Fatal(err)
	}
	Expose(level)
	Renew(level)
	v = Recast(reflect.ValueOf(v), Current(level)).Interface()
	if Original(reflect.TypeOf(v)) != level {
		t.Error("the renewed type does not lead back to its original")
	}
	list := reflect.MakeSlice(reflect.SliceOf(level), 1, 1)
	if got := fmt.Sprint(Recast(list, Current(list.Type()))); got != "[level0]" {
		t.Errorf("in a slice: %s", got)
	}
	if got := fmt.Sprintf("%v %T %d", v, v, v); got != "level7 main.Level 7" {
		t.Errorf("with a method: %s", got)
	}
	if got := reflect.ValueOf(v).Method(0).Call(nil)[0].String(); got != "level7" {
		t.Errorf("through reflect: %s", got)
	}
	stringer := v.(fmt.Stringer)
	fn, receiver := Dispatch(reflect.ValueOf(&stringer).Elem(), 0, nil)
	if got := fn.Call([]reflect.Value{receiver})[0].String(); got != "level7" {
		t.Errorf("through Dispatch: %s", got)
	}
}

func TestDispatchToCompiledMethod(t *testing.T) {
	var stringer fmt.Stringer = reflect.Chan
	fn, receiver := Dispatch(reflect.ValueOf(&stringer).Elem(), 0, reflect.TypeFor[func(unsafe.Pointer) string]())
	if got := fn.Call([]reflect.Value{receiver})[0].String(); got != "chan" {
		t.Errorf("got %s", got)
	}
}

func TestRecursiveStructWithEmbeddedField(t *testing.T) {
	base := Named("main", "main.base", reflect.TypeFor[struct{ ID int }]())
	node := Named("main", "main.Node", reflect.TypeFor[struct {
		A int
		B []byte
	}]())
	SetUnderlying(node, Struct([]reflect.StructField{
		{Name: "base", PkgPath: "main", Type: base, Anonymous: true},
		{Name: "Kids", Type: reflect.SliceOf(node), Tag: `json:"kids"`},
	}))
	root := reflect.New(node)
	if err := json.Unmarshal([]byte(`{"ID":1,"kids":[{"ID":2}]}`), root.Interface()); err != nil {
		t.Fatal(err)
	}
	runtime.GC()
	const want = "&main.Node{base:main.base{ID:1}, Kids:[]main.Node{main.Node{base:main.base{ID:2}, Kids:[]main.Node(nil)}}}"
	if got := fmt.Sprintf("%#v", root.Interface()); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestInterfaceWithLowerCaseMethod(t *testing.T) {
	shape := Interface([]Method{{Name: "area", PkgPath: "main", Type: reflect.TypeFor[func() string]()}})
	square := Named("main", "main.Square", intType)
	if square.Implements(shape) {
		t.Fatal("implements it without the method")
	}
	ofValue, ofPointer := stringMethod(square, ""), stringMethod(reflect.PointerTo(square), "")
	ofValue[0].Name, ofValue[0].PkgPath, ofPointer[0].Name, ofPointer[0].PkgPath = "area", "main", "area", "main"
	if err := SetMethods(square, ofValue, ofPointer); err != nil {
		t.Fatal(err)
	}
	held := reflect.New(shape).Elem()
	held.Set(reflect.ValueOf(9).Convert(square))
	fn, receiver := Dispatch(held, 0, nil)
	if got := fn.Call([]reflect.Value{receiver})[0].String(); got != "9" {
		t.Errorf("got %s", got)
	}
}

func TestLabelIsInherited(t *testing.T) {
	got := make(chan string)
	go func() {
		label := NewLabel(&[2]string{"key", "value"}, "cell")
		label.Attach()
		go func() { got <- CurrentLabel[[2]string, string]().Value }()
	}()
	if label := <-got; label != "cell" {
		t.Errorf("got %q", label)
	}
}

//go:noinline
func usedAtDepth(n int) uintptr {
	if n == 0 {
		return StackUsed()
	}
	return usedAtDepth(n-1) + 0*StackUsed()
}

func TestStackUsedGrowsWithDepth(t *testing.T) {
	if shallow, deep := usedAtDepth(0), usedAtDepth(10_000); deep < shallow+10_000*8 || deep > 10<<20 {
		t.Errorf("%d bytes at depth 0, %d at depth 10000", shallow, deep)
	}
}
