package lower

import (
	"fmt"
	"go/constant"
	"go/token"
	"go/types"
	"reflect"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/tools/go/ssa"

	"github.com/renoir-go/renoir/interp/internal/catalog"
	"github.com/renoir-go/renoir/interp/internal/vm"
)

// An emitter prints one function for Yaegi. It keeps to these rules, each of which avoids faults there:
//
//   - A statement does one operation. Its operands are registers or constants, and never both constants,
//     which Yaegi would fold by rules of its own.
//   - Only a register receives a result; memory is reached by plain assignment to and from registers.
//   - Nothing is declared but registers, and no type but the predeclared ones is spelled out.
//   - What may fail is checked first, so that the error is Go's and not reflect's.
type emitter struct {
	*Batch
	fn   *ssa.Function
	code *vm.Code

	registers, body strings.Builder
	registerCount   int
	// named holds the symbols and registers that stand for one thing throughout, by what they stand for.
	named map[any]string
	// values holds the register of each value, and places the variable or element that an address points to.
	values, places map[ssa.Value]string
	members        map[ssa.Value][]string // of a tuple
	heldAsSlice    map[ssa.Value]bool     // see isSliceStorage

	block      *ssa.BasicBlock
	order      map[*ssa.BasicBlock]int
	nilChecked map[ssa.Value]*ssa.BasicBlock
	// pos is the latest position seen, and siteSet the site that the register "at" is known to hold.
	pos     token.Pos
	siteSet catalog.Position
}

func (b *Batch) emit(fn *ssa.Function) *vm.Code {
	e := &emitter{
		Batch:       b,
		fn:          fn,
		code:        &vm.Code{SSA: fn, Unit: b.unit, Symbols: map[string]reflect.Value{}},
		named:       map[any]string{},
		values:      map[ssa.Value]string{},
		places:      map[ssa.Value]string{},
		members:     map[ssa.Value][]string{},
		heldAsSlice: map[ssa.Value]bool{},
		order:       map[*ssa.BasicBlock]int{},
		nilChecked:  map[ssa.Value]*ssa.BasicBlock{},
	}
	b.noteLocalTypes(fn)
	header := e.header()
	e.emitBlocks()
	start := ""
	if e.code.HasSites {
		start = "frame.At = &at\n"
	}
	site := e.typeName(reflect.TypeFor[vm.Site]())
	// Yaegi allocates every register on entry, and would do so again on reaching its declaration.
	e.code.Text = fmt.Sprintf("%s {\ngoto start\nvar at %s\n%sstart:\n%s%s}\n",
		header, site, &e.registers, start, &e.body)
	return e.code
}

func (e *emitter) header() string {
	parameters := []string{"frame " + e.typeName(vm.FrameType)}
	declare := func(v ssa.Value) {
		e.values[v] = "p" + strconv.Itoa(len(parameters))
		parameters = append(parameters, e.values[v]+" "+e.typeName(e.typeOf(v)))
	}
	for _, free := range e.fn.FreeVars {
		declare(free)
	}
	for _, parameter := range e.fn.Params {
		declare(parameter)
	}
	var results []string
	for i, t := range e.tuple(e.fn.Signature.Results()) {
		results = append(results, fmt.Sprintf("r%d %s", i, e.typeName(t)))
	}
	return fmt.Sprintf("func F(%s) (%s)", strings.Join(parameters, ", "), strings.Join(results, ", "))
}

func (e *emitter) line(format string, arguments ...any) {
	fmt.Fprintf(&e.body, format+"\n", arguments...)
}

func (e *emitter) typeOf(v ssa.Value) reflect.Type { return e.RealType(v.Type()) }

// once returns the name made for key, calling create the first time.
func (e *emitter) once(key any, create func() string) string {
	if _, ok := e.named[key]; !ok {
		e.named[key] = create()
	}
	return e.named[key]
}

func (e *emitter) symbol(value reflect.Value) string {
	name := "S" + strconv.Itoa(len(e.code.Symbols))
	e.code.Symbols[name] = value
	return name
}

// goFunc returns the name of a compiled function.
func (e *emitter) goFunc(fn any) string { return e.symbol(reflect.ValueOf(fn)) }

func (e *emitter) typeName(t reflect.Type) string {
	if t.PkgPath() == "" && t.Name() != "" && t != errorType {
		return t.Name()
	}
	return e.once(t, func() string { return e.symbol(reflect.Zero(reflect.PointerTo(t))) })
}

func (e *emitter) register(t reflect.Type) string {
	e.registerCount++
	name := "t" + strconv.Itoa(e.registerCount)
	fmt.Fprintf(&e.registers, "var %s %s\n", name, e.typeName(t))
	return name
}

// scratch returns a register that is shared by all who ask for this purpose and type.
func (e *emitter) scratch(purpose string, t reflect.Type) string {
	return e.once([2]any{purpose, t}, func() string { return e.register(t) })
}

// zero returns a register that is never assigned.
func (e *emitter) zero(t reflect.Type) string { return e.scratch("zero", t) }

// result returns the register of an instruction's value.
func (e *emitter) result(v ssa.Value) string {
	if e.values[v] == "" {
		e.values[v] = e.register(e.typeOf(v))
	}
	return e.values[v]
}

// operand returns a register or a constant.
func (e *emitter) operand(v ssa.Value) string {
	switch v := v.(type) {
	case *ssa.Const:
		return e.constant(v)
	case *ssa.Global:
		return e.once(v, func() string { return e.symbol(e.global(v)) })
	case *ssa.Function:
		return e.once(v, func() string { return e.symbol(e.funcValue(v, e.position())) })
	}
	return e.result(v)
}

func isConstant(v ssa.Value) bool {
	switch v.(type) {
	case *ssa.Const, *ssa.Global, *ssa.Function:
		return true
	}
	return false
}

// variable returns a register, into which a constant is first copied.
func (e *emitter) variable(v ssa.Value) string {
	if !isConstant(v) {
		return e.result(v)
	}
	register := e.register(e.typeOf(v))
	e.line("%s = %s", register, e.operand(v))
	return register
}

func (e *emitter) constant(c *ssa.Const) string {
	t := e.typeOf(c)
	if c.Value == nil {
		return e.zero(t)
	}
	value := reflect.New(t).Elem()
	switch {
	case t.Kind() == reflect.UnsafePointer:
		return e.as(t, ssa.NewConst(c.Value, types.Typ[types.Uintptr]))
	case value.CanInt():
		value.SetInt(c.Int64())
	case value.CanUint():
		value.SetUint(c.Uint64())
	case value.CanFloat():
		value.SetFloat(rounded(c.Value, t.Bits()))
	case value.CanComplex():
		half := t.Bits() / 2
		value.SetComplex(complex(rounded(constant.Real(c.Value), half), rounded(constant.Imag(c.Value), half)))
	case t.Kind() == reflect.Bool:
		value.SetBool(constant.BoolVal(c.Value))
	default:
		value.SetString(constant.StringVal(c.Value))
	}
	return e.once([1]any{value.Interface()}, func() string { return e.symbol(reflect.ValueOf(value.Interface())) })
}

func rounded(exact constant.Value, bits int) float64 {
	if bits == 32 {
		narrow, _ := constant.Float32Val(constant.ToFloat(exact))
		return float64(narrow) + 0 // a constant is never -0
	}
	wide, _ := constant.Float64Val(constant.ToFloat(exact))
	return wide + 0
}

// as returns an operand of type t, converting v if need be.
func (e *emitter) as(t reflect.Type, v ssa.Value) string {
	if e.typeOf(v) == t {
		return e.operand(v)
	}
	converted := e.register(t)
	e.convertInto(converted, t, v)
	return converted
}

// position returns where the current instruction stands. A call stands at the name before its parenthesis.
func (e *emitter) position() catalog.Position {
	at := e.unit.Position(e.pos)
	if at.IsValid() && strings.HasPrefix(at.Source.Text[at.Offset:], "(") {
		isInName := func(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }
		at.Offset = len(strings.TrimRightFunc(at.Source.Text[:at.Offset], isInName))
	}
	return at
}

// siteStatement returns the statement that records the current position, if it has one.
func (e *emitter) siteStatement() string {
	at := e.position()
	if !at.IsValid() || at == e.siteSet {
		return ""
	}
	e.code.HasSites = true
	return "at = " + e.once(at, func() string { return e.symbol(reflect.ValueOf(vm.NewSite(at))) }) + "\n"
}

// mayFail precedes a statement that can panic.
func (e *emitter) mayFail() {
	e.body.WriteString(e.siteStatement())
	e.siteSet = e.position()
}

// failIf calls a function of vm that panics.
func (e *emitter) failIf(condition string, fail any, arguments ...string) {
	e.line("if %s {\n%s%s(%s)\n}", condition, e.siteStatement(), e.goFunc(fail), strings.Join(arguments, ", "))
}
