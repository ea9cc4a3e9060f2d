package capture

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"github.com/renoir-go/renoir/engine/internal/worker/codec"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
	"github.com/renoir-go/renoir/engine/internal/worker/unpack"
	"github.com/renoir-go/renoir/internal/linkage"
)

// Packed is a bundle's closures that are not session-bound, ready for another process.
type Packed struct {
	// Source depends on code only.
	Source linkage.Source
	// Values is for unpack.Load.
	Values []byte
	// Types is the session's side of unpack.Loaded's Types.
	Types []reflect.Type
	// TypeNames has Source's name for each of the Request's Types.
	TypeNames []string
	// Factories has the factory of each of the Request's Funcs, or unpack.Absent.
	Factories []int
	// Objects is the session's side of unpack.Loaded's.
	Objects *codec.Objects

	variables []reflect.Value
}

// ErrNoCode is Pack's error for closures that were compiled into this program.
var ErrNoCode = errors.New("compiled closures cannot travel")

// A packer links a program of its own, which leaves out the session-bound closures.
type packer struct {
	*Bundle
	linker    linkage.Linker
	manifest  unpack.Manifest
	numbers   map[unsafe.Pointer]int // of closures, by identity
	variables []reflect.Value        // in the order in which unpack.Load lists them
}

// Pack renders the code and encodes the captured values as they are now.
// If it fails, the job can still run in the session.
func (b *Bundle) Pack() (*Packed, error) {
	if b.code == nil {
		return nil, ErrNoCode
	}
	p := packer{Bundle: b, linker: b.code.NewLinker(), numbers: map[unsafe.Pointer]int{}}
	mobile := b.reach(b.isMobile)
	if err := p.addClosures(mobile); err != nil {
		return nil, err
	}
	names, err := p.addTypes(mobile)
	if err != nil {
		return nil, err
	}
	packed := &Packed{Types: p.linker.Types(), TypeNames: names}
	for _, closure := range p.manifest.Funcs {
		factory := unpack.Absent
		if closure != unpack.Absent {
			factory = p.manifest.Closures[closure]
		}
		packed.Factories = append(packed.Factories, factory)
	}
	p.addGlobals(mobile)
	packed.Source, err = p.linker.Source()
	if err != nil {
		return nil, err
	}
	hooks := codec.Hooks{Types: unpack.TypeNames(packed.Types), Extern: p.extern, Role: withErrors(b.roles(), mobile.variables)}
	if b.request.Call != nil {
		hooks.Exact, hooks.Role = true, func(reflect.Type) codec.Role { return codec.Constant }
	}
	packed.variables = p.variables
	packed.Values, packed.Objects, err = codec.AppendVars(flow.Encode(p.manifest), p.variables, hooks)
	if err != nil {
		return nil, fmt.Errorf("copying captured variables: %w", err)
	}
	return packed, nil
}

func (p *packer) addTypes(mobile reach) (names []string, err error) {
	for _, t := range p.request.Types {
		i, err := p.linker.AddType(t)
		if err != nil {
			return nil, err
		}
		names = append(names, linkage.TypePrefix+strconv.Itoa(i))
	}
	for _, state := range p.request.States {
		i, err := p.linker.AddType(state.Type().Elem())
		if err != nil {
			return nil, err
		}
		p.manifest.States = append(p.manifest.States, i)
	}
	dynamic := elementTypes(Request{Data: slices.Concat(p.request.Data, p.request.States)})
	for _, v := range mobile.variables {
		dynamic = append(dynamic, v.types...)
	}
	dynamic = append(dynamic, p.graph.linker.Boxed()...) // session-bound closures make elements too
	sortTypes(dynamic)
	for _, t := range dynamic {
		p.addDynamic(t)
	}
	p.linker.AddErrorTypes()
	return names, nil
}

// addDynamic adds a type with the parts that the codec composes it of.
func (p *packer) addDynamic(t reflect.Type) {
	_, _ = p.linker.AddType(t) // the codec knows some types that source cannot name, and reports the rest
	if t.Name() != "" {
		return
	}
	switch t.Kind() {
	case reflect.Map:
		p.addDynamic(t.Key())
		p.addDynamic(t.Elem())
	case reflect.Pointer, reflect.Slice:
		p.addDynamic(t.Elem())
	}
}

func (p *packer) addClosures(mobile reach) error {
	// The order in which they were found may be a map's, which must not show in the source.
	byText := func(a, b *closure) int { return strings.Compare(a.Text, b.Text) }
	closures := slices.SortedStableFunc(slices.Values(mobile.closures), byText)
	for i, c := range closures {
		linked, err := p.linker.AddFunc(c.fn)
		if err != nil {
			return err
		}
		p.numbers[identity(c.fn)] = i
		p.manifest.Closures = append(p.manifest.Closures, linked.Factory)
		for _, v := range c.captured {
			p.variables = append(p.variables, v.Address)
		}
	}
	for i, r := range p.roots {
		number := unpack.Absent
		if p.isMobile(i) {
			number = p.numbers[identity(r.fn)]
		}
		p.manifest.Funcs = append(p.manifest.Funcs, number)
	}
	return nil
}

// addGlobals leaves at zero the globals that are mentioned only by code that cannot run.
func (p *packer) addGlobals(mobile reach) {
	used := map[variableKey]bool{}
	for _, v := range mobile.variables {
		used[keyOf(v.Variable)] = true
	}
	for i, global := range p.linker.Globals() {
		if used[keyOf(global)] {
			p.manifest.Globals = append(p.manifest.Globals, i)
			p.variables = append(p.variables, global.Address)
		}
	}
}

func (p *packer) extern(v reflect.Value) (int, bool) {
	if v.Kind() == reflect.Func {
		number, ok := p.numbers[identity(v)]
		return number, ok
	}
	return p.graph.stateOf(v)
}
