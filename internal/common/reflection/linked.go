package reflection

import (
	"reflect"
	"sync"
	"unsafe"
)

//go:linkname typelinks reflect.typelinks
func typelinks() (sections []unsafe.Pointer, offsets [][]int32)

// linkedTypes relies on the linker's list of unnamed types, which has a pointer to each named one.
var linkedTypes = sync.OnceValue(func() map[[2]string]reflect.Type {
	found := map[[2]string]reflect.Type{}
	sections, offsets := typelinks()
	for i, section := range sections {
		for _, offset := range offsets[i] {
			boxed := [2]unsafe.Pointer{unsafe.Add(section, offset)} // an interface starts with its type
			t := reflect.TypeOf(*(*any)(unsafe.Pointer(&boxed)))
			if t.Kind() != reflect.Pointer || t.Elem().PkgPath() == "" {
				continue
			}
			name := [2]string{t.Elem().PkgPath(), t.Elem().Name()}
			if _, taken := found[name]; taken { // one of them is local to a function
				found[name] = nil
			} else {
				found[name] = t.Elem()
			}
		}
	}
	return found
})

// Linked returns the one type of a package that this program was compiled with under a name, or nil.
func Linked(pkgPath, name string) reflect.Type { return linkedTypes()[[2]string{pkgPath, name}] }
