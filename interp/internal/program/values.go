package program

import (
	"errors"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unsafe"

	"github.com/renoir-go/renoir/engine"
	"github.com/renoir-go/renoir/internal/common/reflection"
	"github.com/renoir-go/renoir/interp/internal/catalog"
	"github.com/renoir-go/renoir/interp/internal/check"
	"github.com/renoir-go/renoir/interp/internal/journal"
	"github.com/renoir-go/renoir/interp/internal/lower"
	"github.com/renoir-go/renoir/interp/internal/realtype"
	"github.com/renoir-go/renoir/interp/internal/vm"
)

// A valueGroup is values that move to a new process in one message, and so keep what they share. One holds nearly all.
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

func (g *valueGroup) definitions() (definitions []*catalog.Definition) {
	for _, closure := range g.closures {
		definitions = append(definitions, closure.definition)
	}
	for _, t := range g.types {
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
func (p *Program) pack(saved *savedState, amidGoroutines bool) (values [][]byte) {
	var addresses []reflect.Value
	saved.obstacles = map[int]string{}
	for slot, e := range saved.variables {
		addresses = append(addresses, e.Address)
		if amidGoroutines && p.journal.IsShared(e) {
			saved.obstacles[slot] = "a goroutine was using it"
		}
	}
	for _, copied := range p.journal.Copies() {
		if !copied.Value.IsValid() || amidGoroutines && p.journal.IsShared(copied.Of) {
			saved.obstacles[len(addresses)] = "it had no value"
			addresses = append(addresses, reflect.Value{})
		} else {
			addresses = append(addresses, copied.Value.Addr())
		}
	}

	var together, apart []int
	for slot, address := range addresses {
		if saved.obstacles[slot] != "" {
			continue
		}
		switch g := p.resolveGroup(addresses, slot); {
		case isBlank(address): // it needs no group, whatever becomes of its type
		case g.obstacle != "":
			saved.obstacles[slot] = "it holds " + g.obstacle
		case g.dependsOn(saved.changes):
			apart = append(apart, slot)
		default:
			together = append(together, slot)
		}
	}
	add := func(slots ...int) error {
		g := p.resolveGroup(addresses, slots...)
		data, err := g.encode()
		if err == nil {
			saved.groups = append(saved.groups, g.valueGroup)
			values = append(values, data)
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
			saved.obstacles[slot] = err.Error()
		}
	}
	return values
}

// isBlank reports whether a variable is as it was made. Package reflect would say so of a negative zero too.
func isBlank(address reflect.Value) bool {
	memory := unsafe.Slice((*byte)(address.UnsafePointer()), address.Type().Elem().Size())
	return !slices.ContainsFunc(memory, func(b byte) bool { return b != 0 })
}

// unpack gives the variables and the journal's copies their values, and tells the journal of those that get none.
func (p *Program) unpack(saved *savedState, values [][]byte) {
	var addresses []reflect.Value
	for _, e := range saved.variables {
		if !e.Address.IsValid() { // only code that is gone has used it
			e.Address = reflect.ValueOf(new(struct{}))
		}
		addresses = append(addresses, e.Address)
	}
	copies := p.journal.Copies()
	for _, copied := range copies {
		addresses = append(addresses, reflect.New(copied.Of.Address.Type().Elem()))
	}
	for i, group := range saved.groups {
		if err := p.decodeGroup(group, addresses, values[i]); err != nil {
			for _, slot := range group.slots {
				addresses[slot].Elem().SetZero()
				saved.obstacles[slot] = err.Error()
			}
		}
	}
	for slot, e := range saved.variables {
		if obstacle := saved.obstacles[slot]; obstacle != "" {
			p.journal.Lose(e, journal.NotKept(saved.Cause, strings.Replace(obstacle, "a value holds", "it holds", 1)))
		}
	}
	for i, copied := range copies {
		if slot := len(saved.variables) + i; saved.obstacles[slot] == "" {
			*copied.Value = addresses[slot].Elem()
		}
	}
}

var errChanged = errors.New("its type or its code has changed")

func (p *Program) decodeGroup(group *valueGroup, addresses []reflect.Value, data []byte) error {
	g := &resolvedGroup{valueGroup: group, program: p}
	for _, slot := range group.slots {
		g.addresses = append(g.addresses, addresses[slot])
	}
	for _, name := range group.types {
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
	captured := make([]reflect.Value, group.captured)
	var closures []reflect.Value
	for _, name := range group.closures {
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
	if g.layoutHash() != group.layout {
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
