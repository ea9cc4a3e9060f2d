package realtype

import (
	"cmp"
	"fmt"
	"go/token"
	"hash/fnv"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"unsafe"
)

// maxMethods is how many methods a type can have. Room for them is set aside, since later cells may add some.
const maxMethods = 256

// maxParameters is reflect.FuncOf's limit.
const maxParameters = 128

// descriptor is the memory of a type: the part for its kind, then what the runtime expects after that.
type descriptor[Kind, Tail any] struct {
	kind     Kind
	uncommon uncommon
	tail     Tail
}

type methodRoom [maxMethods]method

type parametersAndMethods struct {
	parameters [maxParameters]*header
	methods    methodRoom
}

// descriptors has the memory of each kind of type that has more than a header.
var descriptors = map[reflect.Kind]reflect.Type{
	reflect.Pointer:   reflect.TypeFor[descriptor[elemType, methodRoom]](),
	reflect.Slice:     reflect.TypeFor[descriptor[elemType, methodRoom]](),
	reflect.Array:     reflect.TypeFor[descriptor[arrayType, methodRoom]](),
	reflect.Chan:      reflect.TypeFor[descriptor[chanType, methodRoom]](),
	reflect.Func:      reflect.TypeFor[descriptor[funcType, parametersAndMethods]](),
	reflect.Map:       reflect.TypeFor[descriptor[mapType, methodRoom]](),
	reflect.Struct:    reflect.TypeFor[descriptor[structType, methodRoom]](),
	reflect.Interface: reflect.TypeFor[descriptor[interfaceType, struct{}]](),
}

func descriptorOf(kind reflect.Kind) reflect.Type {
	return cmp.Or(descriptors[kind], reflect.TypeFor[descriptor[header, methodRoom]]())
}

// kindPart returns the type of what comes before a descriptor's uncommon part.
func kindPart(kind reflect.Kind) reflect.Type { return descriptorOf(kind).Field(0).Type }

// allocate returns a zero descriptor with an empty method table.
// It is never freed: the runtime refers to types from memory that it does not scan.
func allocate(kind reflect.Kind) *header {
	memory := reflect.New(descriptorOf(kind)).UnsafePointer()
	methodsAt := unsafe.Sizeof(uncommon{})
	if kind == reflect.Func {
		methodsAt += unsafe.Offsetof(parametersAndMethods{}.methods)
	}
	register(memory)
	(*uncommon)(unsafe.Add(memory, kindPart(kind).Size())).methodsAt = uint32(methodsAt)
	return (*header)(memory)
}

// adopt gives h the structure of from, and keeps h's name, hash and pointer type.
func (h *header) adopt(from *header) {
	own, kind := *h, reflect.Kind(from.kind)
	part := kindPart(kind)
	reflect.NewAt(part, unsafe.Pointer(h)).Elem().Set(reflect.NewAt(part, unsafe.Pointer(from)).Elem())
	switch kind {
	case reflect.Func:
		t := from.reflectType()
		parameters := &(*descriptor[funcType, parametersAndMethods])(unsafe.Pointer(h)).tail.parameters
		for i, parameter := range slices.AppendSeq(slices.Collect(t.Ins()), t.Outs()) {
			parameters[i] = headerOf(parameter)
		}
	case reflect.Interface:
		(*interfaceType)(unsafe.Pointer(h)).methods = interfaceMethods(MethodsOf(from.reflectType()))
	}
	h.flags &^= flagExtraStar | flagNamed
	h.flags |= flagUncommon | own.flags&flagNamed
	h.hash, h.str, h.ptrToThis = own.hash, own.str, own.ptrToThis
}

var typesMade atomic.Int64

// newType returns a type that is like model but distinct from every other.
func newType(text string, model reflect.Type) *header {
	h := allocate(model.Kind())
	hash := fnv.New32a()
	fmt.Fprint(hash, text, typesMade.Add(1))
	h.hash, h.str = hash.Sum32(), registerText(text)
	h.adopt(headerOf(model))
	return h
}

// newTypeAndPointer also makes the pointer type, because the one that reflect would make has no room for methods.
func newTypeAndPointer(text string, model reflect.Type) *header {
	h := newType(text, model)
	pointer := newType("*"+text, reflect.TypeFor[*byte]())
	(*elemType)(unsafe.Pointer(pointer)).elem = h
	h.ptrToThis = register(unsafe.Pointer(pointer))
	return h
}

// Named declares a type, such as "main.Point", with the size, pointers and equality of layout.
// Other types can be built from it at once; SetUnderlying completes it.
func Named(pkgPath, qualifiedName string, layout reflect.Type) reflect.Type {
	h := newTypeAndPointer(qualifiedName, layout)
	h.flags |= flagNamed
	h.uncommon().pkgPath = registerText(pkgPath)
	return h.reflectType()
}

// SetUnderlying completes a type made by Named. The underlying type must have the layout given there.
func SetUnderlying(named, underlying reflect.Type) { headerOf(named).adopt(headerOf(underlying)) }

// Struct is reflect.StructOf for any fields. It ignores their Offset and Index.
// With an embedded field, each call makes a new type, whose promoted methods are left to SetMethods.
func Struct(fields []reflect.StructField) reflect.Type {
	if !slices.ContainsFunc(fields, func(f reflect.StructField) bool { return f.Anonymous }) {
		return structOf(fields)
	}
	plain := make([]reflect.StructField, len(fields))
	texts := make([]string, len(fields))
	for i, f := range fields {
		plain[i] = reflect.StructField{Name: "F" + strconv.Itoa(i), Type: f.Type}
		if f.Name == "_" {
			plain[i].Name, plain[i].PkgPath = f.Name, f.PkgPath // blank fields take no part in ==
		}
		texts[i] = fieldText(f)
	}
	h := newTypeAndPointer("struct { "+strings.Join(texts, "; ")+" }", structOf(plain))
	s := (*structType)(unsafe.Pointer(h))
	s.fields = slices.Clone(s.fields)
	for i, f := range fields {
		var flags byte
		if token.IsExported(f.Name) {
			flags |= nameExported
		} else {
			s.pkgPath = newText(f.PkgPath)
		}
		if f.Anonymous {
			flags |= nameEmbedded
		}
		s.fields[i].name = &encodeName(flags, f.Name, string(f.Tag))[0]
	}
	return h.reflectType()
}

// withOwnEquality holds the types whose == structOf has replaced. Package reflect returns the same descriptor again.
var withOwnEquality sync.Map

// structOf is reflect.StructOf, except that == ignores blank fields, as it does in compiled code.
func structOf(fields []reflect.StructField) reflect.Type {
	t := reflect.StructOf(fields)
	compared := slices.DeleteFunc(slices.Collect(t.Fields()), func(f reflect.StructField) bool { return f.Name == "_" })
	h := headerOf(t)
	if isCompiled := h.str >= 0; isCompiled || len(compared) == len(fields) {
		return t
	}
	_, done := withOwnEquality.LoadOrStore(t, true)
	if !done && h.equal != nil {
		h.equal = func(a, b unsafe.Pointer) bool {
			return !slices.ContainsFunc(compared, func(f reflect.StructField) bool {
				return !headerOf(f.Type).equal(unsafe.Add(a, f.Offset), unsafe.Add(b, f.Offset))
			})
		}
	}
	return t
}

func fieldText(f reflect.StructField) string {
	text := f.Type.String()
	if !f.Anonymous {
		text = f.Name + " " + text
	}
	if f.Tag != "" {
		text += " " + strconv.Quote(string(f.Tag))
	}
	return text
}

// Interface makes a new interface type with at least one method.
func Interface(methods []Method) reflect.Type {
	methods = sorted(methods)
	texts := make([]string, len(methods))
	for i, m := range methods {
		texts[i] = m.Name + strings.TrimPrefix(m.Type.String(), "func")
		if !token.IsExported(m.Name) {
			texts[i] = m.PkgPath + "." + texts[i]
		}
	}
	h := newType("interface { "+strings.Join(texts, "; ")+" }", reflect.TypeFor[error]())
	(*interfaceType)(unsafe.Pointer(h)).methods = interfaceMethods(methods)
	return h.reflectType()
}

func interfaceMethods(methods []Method) []interfaceMethod {
	table := make([]interfaceMethod, len(methods))
	for i, m := range methods {
		table[i] = interfaceMethod{registerMethodName(m.Name, m.PkgPath), registerType(m.Type)}
	}
	return table
}
