package codec

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"reflect"
	"slices"
	"strconv"
	"sync"
	"syscall"
	"time"

	"github.com/renoir-go/renoir/internal/common/gotype"
)

// Types names the types of the values inside interfaces. Both ends of a message
// must give a type the same name. Basic types, types that are composed of
// others, times and the common errors need no name.
type Types interface {
	NameOf(t reflect.Type) (name string, ok bool)
	TypeOf(name string) (t reflect.Type, ok bool)
}

// A Table is a Types that is filled by hand. The zero value is empty, and it is
// safe for concurrent use.
type Table struct{ names, types sync.Map }

// Add gives t a name.
func (table *Table) Add(name string, t reflect.Type) {
	table.types.Store(name, t)
	table.names.Store(t, name)
}

// NameOf returns the name that t was added with.
func (table *Table) NameOf(t reflect.Type) (string, bool) {
	found, _ := table.names.Load(t)
	name, ok := found.(string)
	return name, ok
}

// TypeOf returns the type that was added with name.
func (table *Table) TypeOf(name string) (reflect.Type, bool) {
	found, _ := table.types.Load(name)
	t, ok := found.(reflect.Type)
	return t, ok
}

// Local names every type on sight, for bytes that this same process will decode.
var Local Types = new(localTypes)

type localTypes struct{ Table }

func (local *localTypes) NameOf(t reflect.Type) (string, bool) {
	name, ok := local.Table.NameOf(t)
	if !ok {
		name = fmt.Sprintf("%v@%p", t, t)
		local.Add(name, t)
	}
	return name, true
}

var builtinTypes = sync.OnceValue(func() *Table {
	table := new(Table)
	for _, v := range []any{
		false, "", 0, int8(0), int16(0), int32(0), int64(0), uint(0), uint8(0), uint16(0), uint32(0), uint64(0),
		uintptr(0), float32(0), float64(0), complex64(0), complex128(0), struct{}{},
		time.Time{}, time.Second, time.January, time.Sunday, time.UTC, time.ParseError{},
		io.EOF, fmt.Errorf("%w", io.EOF), fmt.Errorf("%w%w", io.EOF, io.EOF), errors.Join(io.EOF),
		strconv.NumError{}, fs.PathError{}, os.LinkError{}, os.SyscallError{},
		syscall.Errno(0), context.DeadlineExceeded,
		privateError{}, runtimeError(""), json.Number(""),
	} {
		table.Add(reflect.TypeOf(v).String(), reflect.TypeOf(v))
	}
	for _, t := range replacerTables() {
		table.Add(t.String(), t)
	}
	table.Add("any", reflect.TypeFor[any]())
	table.Add("error", reflect.TypeFor[error]())
	return table
})

// A type is written as one of these, or as typeEarlier plus its place among the
// types that the message has already spelled out.
const (
	typeNone = iota
	typeBuiltin
	typeNamed
	typePointer
	typeSlice
	typeArray
	typeMap
	typeStruct
	typeEarlier
)

// The reflect package never frees a type, so a message may only make small ones.
const (
	maxTypeDepth = 32
	maxTypeSize  = 1 << 20
)

func (e *encoder) typeOf(t reflect.Type) {
	if t == nil {
		e.number(typeNone)
		return
	}
	if i, ok := e.types[t]; ok {
		e.number(typeEarlier + i)
		return
	}
	e.spellType(t)
	if e.types == nil {
		e.types = map[reflect.Type]int{}
	}
	e.types[t] = len(e.types)
}

func (e *encoder) spellType(t reflect.Type) {
	if name, ok := builtinTypes().NameOf(t); ok {
		e.number(typeBuiltin)
		e.string(name)
		return
	}
	composed := t.Kind()
	if t.Name() != "" {
		composed = reflect.Invalid
	}
	switch composed {
	case reflect.Pointer:
		e.number(typePointer)
		e.typeOf(t.Elem())
	case reflect.Slice:
		e.number(typeSlice)
		e.typeOf(t.Elem())
	case reflect.Map:
		e.number(typeMap)
		e.typeOf(t.Key())
		e.typeOf(t.Elem())
	default:
		e.spellByName(t)
	}
}

// NamedPart returns the type that Types must name for a value of type t to travel
// inside an interface: t itself, or what it points to. It is nil if there is none.
func NamedPart(t reflect.Type) reflect.Type {
	switch _, builtin := builtinTypes().NameOf(t); {
	case builtin, isPackagesOwn(t), isFault(t):
		return nil
	case t.Name() != "":
		return t
	case t.Kind() == reflect.Pointer:
		return NamedPart(t.Elem())
	}
	return nil
}

// spellByName prefers the caller's name for t to what reflect could build.
func (e *encoder) spellByName(t reflect.Type) {
	if isPackagesOwn(t) || isFault(t) {
		e.spellByPath(t)
		return
	}
	if e.hooks.Types != nil {
		if name, ok := e.hooks.Types.NameOf(t); ok {
			e.number(typeNamed)
			e.string(name)
			return
		}
	}
	switch {
	case isRequired(t): // the package has put it there, so the bundle does not name it
		e.spellByPath(t)
	case t.Name() == "" && t.Kind() == reflect.Array && t.Size() <= maxTypeSize:
		e.number(typeArray)
		e.number(t.Len())
		e.typeOf(t.Elem())
	case t.Name() == "" && t.Kind() == reflect.Struct && !hasEmbedded(t):
		e.number(typeStruct)
		e.number(t.NumField())
		for i := range t.NumField() {
			f := t.Field(i)
			e.string(f.Name)
			e.string(f.PkgPath)
			e.string(string(f.Tag))
			e.typeOf(f.Type)
		}
	default:
		fail("a value of type %s inside an interface cannot be sent to another process; "+
			"use a field of that type, or turn it into a string", gotype.Name(t))
	}
}

func hasEmbedded(t reflect.Type) bool {
	return slices.ContainsFunc(slices.Collect(t.Fields()), func(f reflect.StructField) bool { return f.Anonymous })
}

// typeOf reads the type of a value, or nil for none.
func (d *decoder) typeOf() reflect.Type {
	t := d.typeAtDepth(0)
	if t != nil && t.Kind() == reflect.Func && d.hooks.Resolve == nil {
		damaged()
	}
	return t
}

func (d *decoder) typeAtDepth(depth int) reflect.Type {
	tag := d.number()
	switch {
	case tag == typeNone && depth == 0:
		return nil
	case tag >= typeEarlier && tag-typeEarlier < len(d.types):
		return d.types[tag-typeEarlier]
	case depth > maxTypeDepth:
		damaged()
	}
	t := d.spelledType(tag, func() reflect.Type { return d.typeAtDepth(depth + 1) })
	if len(t.String()) > maxTypeSize>>6 {
		damaged()
	}
	d.types = append(d.types, t)
	return t
}

func (d *decoder) spelledType(tag int, part func() reflect.Type) reflect.Type {
	switch tag {
	case typeBuiltin:
		if name := d.string(); name != byPath {
			return lookUp(builtinTypes(), name)
		}
		return d.typeByPath()
	case typeNamed:
		return lookUp(d.hooks.Types, d.string())
	case typePointer:
		return reflect.PointerTo(part())
	case typeSlice:
		return reflect.SliceOf(part())
	case typeArray:
		if length, elem := d.number(), part(); uintptr(length) <= maxTypeSize/max(elem.Size(), 1) {
			return reflect.ArrayOf(length, elem)
		}
	case typeMap:
		if key, elem := part(), part(); key.Comparable() {
			return reflect.MapOf(key, elem)
		}
	case typeStruct:
		var fields []reflect.StructField
		for range d.number() {
			fields = append(fields, reflect.StructField{
				Name: d.string(), PkgPath: d.string(), Tag: reflect.StructTag(d.string()), Type: part(),
			})
		}
		if t := structOf(fields); t != nil && t.Size() <= maxTypeSize {
			return t
		}
	}
	panic(failure{errDamaged})
}

// structOf returns nil for fields that make no struct.
func structOf(fields []reflect.StructField) reflect.Type {
	defer func() { _ = recover() }()
	return reflect.StructOf(fields)
}

func lookUp(types Types, name string) reflect.Type {
	if types != nil {
		if t, ok := types.TypeOf(name); ok {
			return t
		}
	}
	panic(failure{
		fmt.Errorf("a value of type %s arrived inside an interface, but the job does not know that type", name),
	})
}
