package program

import (
	"cmp"
	"fmt"
	"go/ast"
	"hash/fnv"
	"reflect"
	"slices"
	"unsafe"

	"github.com/renoir-go/renoir/engine"
	"github.com/renoir-go/renoir/internal/common/gotype"
	"github.com/renoir-go/renoir/internal/common/reflection"
	"github.com/renoir-go/renoir/internal/linkage"
	"github.com/renoir-go/renoir/interp/internal/catalog"
	"github.com/renoir-go/renoir/interp/internal/library"
	"github.com/renoir-go/renoir/interp/internal/realtype"
	"github.com/renoir-go/renoir/interp/internal/vm"
)

// A resolvedGroup is a valueGroup with what its names stand for in this process.
type resolvedGroup struct {
	*valueGroup
	program *Program
	// addresses are those of the slots, and then of the captured variables.
	addresses []reflect.Value
	funcs     []unsafe.Pointer
	dynamic   typeList
	obstacle  string
}

func (p *Program) resolveGroup(addresses []reflect.Value, slots ...int) *resolvedGroup {
	g := &resolvedGroup{valueGroup: &valueGroup{slots: slots}, program: p}
	for _, slot := range slots {
		g.addresses = append(g.addresses, addresses[slot])
	}
	visitor := engine.ValueVisitor{
		Func: g.addClosure, Dynamic: g.addType,
		Uncopyable: func(t reflect.Type, what string) {
			if !isLock(t) {
				g.refuse(what)
			}
		},
		Pointer: func(pointer reflect.Value) bool {
			t := pointer.Type().Elem()
			isOurs := t.PkgPath() == library.RenoirPath || t.PkgPath() == library.DisplayPath
			if isOurs {
				g.refuse(gotype.WithArticle(gotype.Name(t)))
			}
			return !isOurs
		},
	}
	for i := 0; i < len(g.addresses); i++ { // closures add more
		engine.WalkValue(g.addresses[i], visitor)
	}
	return g
}

func (g *resolvedGroup) refuse(what string) { g.obstacle = cmp.Or(g.obstacle, what) }

func (g *resolvedGroup) addClosure(fn reflect.Value) {
	if slices.Contains(g.funcs, realtype.FuncIdentity(fn)) {
		return
	}
	closure, ok := vm.ClosureOf(fn)
	if !ok {
		g.refuse("a compiled function")
		return
	}
	name, ok := g.program.nameOf(closure.Function.Code())
	if !ok {
		g.refuse("a function that cannot be copied")
		return
	}
	for _, address := range closure.Bound {
		i := slices.IndexFunc(g.addresses[len(g.slots):], address.Equal)
		if i < 0 {
			i, g.addresses = g.captured, append(g.addresses, address)
			g.captured++
		}
		name.variables = append(name.variables, i)
	}
	g.closures, g.funcs = append(g.closures, name), append(g.funcs, realtype.FuncIdentity(fn))
}

// nameOf fails for generic code, for wrappers, and for what an edit has left behind.
func (p *Program) nameOf(code *vm.Code) (name closureName, ok bool) {
	fn := code.SSA
	name.definition = code.Unit.DefinitionAt(fn.Pos())
	if name.definition == nil || len(fn.TypeArgs()) > 0 {
		return name, false
	}
	outer := fn
	for outer.Parent() != nil {
		outer = outer.Parent()
	}
	declared := code.Unit.EntityOf(outer.Object())
	if !name.definition.Statements && (declared == nil || declared.Definition != name.definition) {
		return name, false
	}
	switch fn.Syntax().(type) {
	case *ast.FuncDecl:
		name.function = declared
		return name, declared != nil && fn.Synthetic == ""
	case *ast.FuncLit:
		name.offset = code.Unit.Position(fn.Pos()).Offset
		return name, true
	}
	return name, false
}

// addType names the types that the encoding does not compose of others.
func (g *resolvedGroup) addType(t reflect.Type) {
	t = realtype.Original(t)
	if slices.Contains(g.dynamic, t) {
		return
	}
	name := typeName{path: t.PkgPath(), name: t.Name()}
	origin, unit, isBuilt := g.program.TypeOrigin(t)
	switch kind := t.Kind(); {
	case isBuilt:
		name.sample = catalog.NewEntity("sample", catalog.Var)
		d := unit.VariableDefinition(name.sample, origin)
		if d == nil || slices.ContainsFunc(d.Refs, func(ref catalog.Ref) bool { return ref.Hidden != nil }) {
			g.refuse(gotype.WithArticle(gotype.Name(t)) + " in an interface")
			return
		}
		name.sample.Definition = d
	case t.Name() != "":
		if reflection.Linked(name.path, name.name) != t {
			return
		}
	case kind == reflect.Struct:
		for field := range t.Fields() {
			g.addType(field.Type)
		}
		return
	case kind == reflect.Map:
		g.addType(t.Key())
		fallthrough
	case kind == reflect.Pointer, kind == reflect.Slice, kind == reflect.Array:
		g.addType(t.Elem())
		return
	default:
		return
	}
	g.types, g.dynamic = append(g.types, name), append(g.dynamic, t)
}

// parts lists the types of all that the values consist of.
func (g *resolvedGroup) parts() (parts []reflect.Type) {
	for _, address := range g.addresses {
		parts = append(parts, linkage.Parts(address.Type().Elem())...)
	}
	for _, t := range g.dynamic {
		parts = append(parts, linkage.Parts(t)...)
	}
	return parts
}

func (g *resolvedGroup) dependsOn(changed func(path string) bool) bool {
	return slices.ContainsFunc(g.definitions(), func(d *catalog.Definition) bool { return d.Uses(changed) }) ||
		slices.ContainsFunc(g.parts(), func(t reflect.Type) bool {
			origin, unit, isBuilt := g.program.TypeOrigin(t)
			if !isBuilt {
				return changed(t.PkgPath())
			}
			d := unit.VariableDefinition(catalog.NewEntity("sample", catalog.Var), origin)
			return d != nil && d.Uses(changed)
		})
}

// layoutHash is equal in two processes only if the values' bytes mean the same in both.
func (g *resolvedGroup) layoutHash() uint64 {
	h := fnv.New64a()
	for _, t := range g.parts() {
		fmt.Fprintln(h, t, t.Kind(), t.Size())
		if t.Kind() == reflect.Struct {
			for field := range t.Fields() {
				fmt.Fprintln(h, field.Name, field.Type)
			}
		}
	}
	return h.Sum64()
}

func (g *resolvedGroup) encode() ([]byte, error) {
	g.layout = g.layoutHash()
	return engine.EncodeValues(g.addresses, engine.ValueHooks{
		Types: &g.dynamic, Omits: isLock,
		Extern: func(v reflect.Value) (int, bool) {
			if v.Kind() != reflect.Func {
				return 0, false
			}
			i := slices.Index(g.funcs, realtype.FuncIdentity(v))
			return i, i >= 0
		},
	})
}
