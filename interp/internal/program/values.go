package program

import (
	"cmp"
	"errors"
	"fmt"
	"go/ast"
	"hash/fnv"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unsafe"

	"github.com/renoir-go/renoir/engine"
	"github.com/renoir-go/renoir/internal/common/gotype"
	"github.com/renoir-go/renoir/internal/common/reflection"
	"github.com/renoir-go/renoir/internal/linkage"
	"github.com/renoir-go/renoir/interp/internal/catalog"
	"github.com/renoir-go/renoir/interp/internal/check"
	"github.com/renoir-go/renoir/interp/internal/journal"
	"github.com/renoir-go/renoir/interp/internal/library"
	"github.com/renoir-go/renoir/interp/internal/lower"
	"github.com/renoir-go/renoir/interp/internal/realtype"
	"github.com/renoir-go/renoir/interp/internal/vm"
)

// A valueGroup is values that change process together, and so keep what they share. One holds nearly all.
// A value that depends on an edited package has its own, since its type may no longer fit.
type valueGroup struct {
	// slots are places among the savedState's variables, and then the journal's copies.
	slots    []int
	closures []closureName
	// captured counts the closures' variables, whose values follow those of the slots.
	captured int
	types    []typeName // of what interfaces hold
	layout   uint64
}

// A closureName finds a func value's code: a declared function, or else a literal.
type closureName struct {
	function   *catalog.Entity
	definition *catalog.Definition
	offset     int
	variables  []int // among the group's captured
}

// A typeName finds a type: that of a made-up variable, or else a compiled one.
type typeName struct {
	sample     *catalog.Entity
	path, name string
}

func (c *valueGroup) definitions() (definitions []*catalog.Definition) {
	for _, closure := range c.closures {
		definitions = append(definitions, closure.definition)
	}
	for _, t := range c.types {
		if t.sample != nil {
			definitions = append(definitions, t.sample.Definition)
		}
	}
	return definitions
}

// A typeList names types by their places in it.
type typeList []reflect.Type

func (list *typeList) NameOf(t reflect.Type) (string, bool) {
	i := slices.Index(*list, realtype.Original(t))
	return strconv.Itoa(i), i >= 0
}

func (list *typeList) TypeOf(name string) (reflect.Type, bool) {
	i, _ := strconv.Atoi(name)
	return realtype.Current((*list)[i]), true
}

// isLock reports whether a value can be left out, since no goroutine that may hold it comes along.
func isLock(t reflect.Type) bool {
	return t == reflect.TypeFor[sync.Mutex]() || t == reflect.TypeFor[sync.RWMutex]() ||
		t == reflect.TypeFor[sync.WaitGroup]()
}

// pack fills in the savedState's groups and obstacles, and returns the groups' values.
func (p *Program) pack(b *savedState, amidGoroutines bool) (values [][]byte) {
	var addresses []reflect.Value
	b.obstacles = map[int]string{}
	for slot, e := range b.variables {
		addresses = append(addresses, e.Address)
		if amidGoroutines && p.journal.IsShared(e) {
			b.obstacles[slot] = "a goroutine was using it"
		}
	}
	for _, copied := range p.journal.Copies() {
		if !copied.Value.IsValid() || amidGoroutines && p.journal.IsShared(copied.Of) {
			b.obstacles[len(addresses)] = "it had no value"
			addresses = append(addresses, reflect.Value{})
		} else {
			addresses = append(addresses, copied.Value.Addr())
		}
	}

	var together, apart []int
	for slot, address := range addresses {
		if b.obstacles[slot] != "" {
			continue
		}
		switch g := p.resolveGroup(addresses, slot); {
		case isBlank(address): // it needs no group, whatever becomes of its type
		case g.obstacle != "":
			b.obstacles[slot] = "it holds " + g.obstacle
		case g.dependsOn(b.changes):
			apart = append(apart, slot)
		default:
			together = append(together, slot)
		}
	}
	add := func(slots ...int) error {
		g := p.resolveGroup(addresses, slots...)
		data, err := g.encode()
		if err == nil {
			b.groups, values = append(b.groups, g.valueGroup), append(values, data)
		}
		return err
	}
	if add(together...) != nil {
		together = slices.DeleteFunc(together, func(slot int) bool { // the culprits are tried again below
			_, err := p.resolveGroup(addresses, slot).encode()
			if err != nil {
				apart = append(apart, slot)
			}
			return err != nil
		})
		if add(together...) != nil {
			apart = append(apart, together...)
		}
	}
	for _, slot := range apart {
		if err := add(slot); err != nil {
			b.obstacles[slot] = err.Error()
		}
	}
	return values
}

// isBlank reports whether a variable is as it was made. Package reflect would say so of a negative zero too.
func isBlank(address reflect.Value) bool {
	memory := unsafe.Slice((*byte)(address.UnsafePointer()), address.Type().Elem().Size())
	return !slices.ContainsFunc(memory, func(b byte) bool { return b != 0 })
}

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

// unpack gives the variables and the journal's copies their values, and tells the journal of those that get none.
func (p *Program) unpack(b *savedState, values [][]byte) {
	var addresses []reflect.Value
	for _, e := range b.variables {
		if !e.Address.IsValid() { // only code that is gone has used it
			e.Address = reflect.ValueOf(new(struct{}))
		}
		addresses = append(addresses, e.Address)
	}
	copies := p.journal.Copies()
	for _, copied := range copies {
		addresses = append(addresses, reflect.New(copied.Of.Address.Type().Elem()))
	}
	for i, c := range b.groups {
		if err := p.decodeGroup(c, addresses, values[i]); err != nil {
			for _, slot := range c.slots {
				addresses[slot].Elem().SetZero()
				b.obstacles[slot] = err.Error()
			}
		}
	}
	for slot, e := range b.variables {
		if obstacle := b.obstacles[slot]; obstacle != "" {
			p.journal.Lose(e, journal.NotKept(b.Cause, strings.Replace(obstacle, "a value holds", "it holds", 1)))
		}
	}
	for i, copied := range copies {
		if slot := len(b.variables) + i; b.obstacles[slot] == "" {
			*copied.Value = addresses[slot].Elem()
		}
	}
}

var errChanged = errors.New("its type or its code has changed")

func (p *Program) decodeGroup(c *valueGroup, addresses []reflect.Value, data []byte) error {
	g := &resolvedGroup{valueGroup: c, program: p}
	for _, slot := range c.slots {
		g.addresses = append(g.addresses, addresses[slot])
	}
	for _, name := range c.types {
		t := reflection.Linked(name.path, name.name)
		if name.sample != nil {
			t = name.sample.Address.Type().Elem()
		}
		if t == nil {
			return errChanged
		}
		realtype.Expose(t)
		g.dynamic = append(g.dynamic, t)
	}
	captured := make([]reflect.Value, c.captured)
	var closures []reflect.Value
	for _, name := range c.closures {
		function := p.functionCalled(name)
		if function == nil || len(function.Code().SSA.FreeVars) != len(name.variables) {
			return errChanged
		}
		var bound []reflect.Value
		for i, variable := range name.variables {
			if code := function.Code(); !captured[variable].IsValid() {
				captured[variable] = reflect.New(p.RealType(code.Unit, code.SSA.FreeVars[i].Type()).Elem())
			}
			bound = append(bound, captured[variable])
		}
		closures = append(closures, function.Bind(bound))
	}
	g.addresses = append(g.addresses, captured...)
	if g.layoutHash() != c.layout {
		return errChanged
	}
	return engine.DecodeValues(data, g.addresses, engine.ValueHooks{
		Types:   &g.dynamic,
		Resolve: func(i int, _ reflect.Type) (reflect.Value, error) { return closures[i], nil },
	})
}

// functionCalled returns nil if the code no longer compiles.
func (p *Program) functionCalled(name closureName) *vm.Function {
	if name.function != nil {
		if function := p.linker.Function(name.function); function != nil && function.Code() != nil {
			return function
		}
		return nil
	}
	at := catalog.Position{Source: name.definition.Source, Offset: name.offset}
	if p.linker.Literal(at) == nil && name.definition.Statements {
		if unit, err := check.Again(p.catalog, []*catalog.Definition{name.definition}); err == nil {
			_ = p.linker.Link(unit, func(b *lower.Batch) { b.LowerAll() }) // then there is no literal
		}
	}
	return p.linker.Literal(at)
}
