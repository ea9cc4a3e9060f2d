package effects

import (
	"go/token"
	"go/types"
	"math/bits"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/renoir-go/renoir/internal/lazy"
	"github.com/renoir-go/renoir/internal/required"
	"github.com/renoir-go/renoir/interp/internal/library"
)

// Origins says where the memory that a value refers to comes from: a bit for each parameter, and one for variables.
type origins uint32

const (
	parameters      origins = 1<<16 - 1
	packageVariable origins = 1 << 16
)

func position(i int) origins { return 1 << min(i, 15) }

// A summary says which memory a function plainly writes to, and which it returns. It follows
// pointers through the function's own variables, its closures and its calls, but not through new objects or assembly.
// A closure's captured variables count as parameters after its own.
type summary struct {
	writes, returns origins
	// results is what its results may be themselves, if resultsKnown. See results.go.
	results            origins
	resultsKnown       bool
	hasReferringResult bool
	setsVariable       bool
	// publishes says that its write is an atomic store.
	// In an argument that is how a cache is filled, so it does not count.
	publishes bool
}

// settled returns a node's summary. For an indirect call, that is what all of its members do.
func (n *node) settled() summary {
	if len(n.members) == 0 {
		return n.summary
	}
	common := n.members[0].settled()
	for _, member := range n.members[1:] {
		other := member.settled()
		common = summary{writes: common.writes & other.writes, returns: common.returns & other.returns}
	}
	return common
}

var mutator = lazy.Regexp(`^(reflect\.Value\.(Set.*|Clear|Grow)|reflect\.Copy|sort\.(Sort|Stable)|` +
	`sync/atomic\.(\w+\.)?(Add|Store|Swap|CompareAndSwap|And|Or)\w*|sync\.Map\.(Store|Delete|Swap|Clear|LoadOrStore))$`)

func standardSummary(fn *types.Func) (s summary) {
	c := contractOf(fn)
	if c.does&keeps == 0 || c.fills != every { // else nothing is known of it
		s.writes = origins(c.writes | c.fills)
	}
	if mutator().MatchString(fn.Pkg().Path() + "." + library.MemberName(fn)) {
		s.writes = 1
	}
	s.publishes = fn.Pkg().Path() == "sync/atomic" && !strings.HasPrefix(fn.Name(), "Add")
	if fn.Pkg().Path() == "reflect" {
		s.returns = 1
	}
	s.resultsKnown = c.does&copies != 0
	return s
}

// findWrites summarizes a package's functions.
func (s *Survey) findWrites(p *required.Package, functions []*ssa.Function) {
	tracings := make([]*tracing, len(functions))
	for i, fn := range functions {
		tracings[i] = &tracing{Survey: s, node: s.function(fn), found: map[any]origins{}, callees: map[any]*node{}}
		tracings[i].inFolder = p.InFolder
		tracings[i].node.resultsKnown = len(fn.Blocks) > 0
		if len(fn.Blocks) == 0 {
			tracings[i].node.writes |= assemblyWrites(fn.Signature)
		}
		for j, parameter := range fn.Params {
			tracings[i].found[parameter] = position(j)
		}
		for j, captured := range fn.FreeVars {
			tracings[i].hold(localField{captured, wholeVariable}, position(len(fn.Params)+j))
		}
	}
	for changed := true; changed; {
		changed = false
		for i, t := range tracings {
			before := t.node.summary
			t.run(functions[i])
			changed = changed || t.node.summary != before
		}
	}
	for _, t := range tracings {
		if t.setsItself && p.InFolder {
			t.node.does |= required.Configures
		}
	}
}

var destination = lazy.Regexp(`^(dst|dest|out)$`)

// assemblyWrites judges a function without a body by the custom for its parameters: it writes
// to the one that is named as a destination, or else, if it returns nothing, to the only one that it can.
func assemblyWrites(signature *types.Signature) origins {
	var referring origins
	for i := range signature.Params().Len() {
		parameter := signature.Params().At(i)
		if destination().MatchString(parameter.Name()) {
			return position(i)
		}
		if mayRefer(parameter.Type()) {
			referring |= position(i)
		}
	}
	if signature.Results().Len() == 0 && bits.OnesCount32(uint32(referring)) == 1 {
		return referring
	}
	return 0
}

// findExposed lists the private variables that a package's exported functions may return a way to.
// It takes each function that returns any variable's memory to return that of all which it mentions.
func (s *Survey) findExposed(functions []*ssa.Function) (names []string) {
	seen := map[*ssa.Function]bool{}
	var search func(fn *ssa.Function)
	search = func(fn *ssa.Function) {
		if seen[fn] || s.function(fn).returns&packageVariable == 0 {
			return
		}
		seen[fn] = true
		for _, operand := range operandsOf(fn) {
			switch used := operand.(type) {
			case *ssa.Function:
				if used.Pkg == fn.Pkg {
					search(used)
				}
			case *ssa.Global:
				if used.Pkg == fn.Pkg && used.Object() != nil && !used.Object().Exported() {
					names = append(names, used.Name())
				}
			}
		}
	}
	for _, fn := range functions {
		if token.IsExported(fn.Name()) {
			search(fn)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func operandsOf(fn *ssa.Function) (operands []ssa.Value) {
	for _, block := range fn.Blocks {
		for _, instruction := range block.Instrs {
			for _, operand := range instruction.Operands(nil) {
				operands = append(operands, *operand)
			}
		}
	}
	return operands
}

// A tracing follows origins through one function.
type tracing struct {
	*Survey
	node *node
	// found is by ssa.Value, and by localField.
	found      map[any]origins
	callees    map[any]*node
	inFolder   bool
	changed    bool
	setsItself bool // a variable of a package
}

// A localField is a part of a function's own variable.
type localField struct {
	variable ssa.Value
	field    int // or wholeVariable or anyField
}

const wholeVariable, anyField = -1, -2

// localAt returns the variable that an address lies in, if that is the function's own.
func localAt(address ssa.Value) (localField, bool) {
	switch address := address.(type) {
	case *ssa.Alloc, *ssa.FreeVar:
		return localField{address, wholeVariable}, true
	case *ssa.FieldAddr:
		local, ok := localAt(address.X)
		if local.field == wholeVariable {
			local.field = address.Field
		}
		return local, ok
	}
	return localField{}, false
}

func (t *tracing) of(v ssa.Value) origins {
	if _, isVariable := v.(*ssa.Global); isVariable {
		return packageVariable
	}
	return t.found[v]
}

func (t *tracing) add(key any, more origins) {
	if more&^t.found[key] != 0 {
		t.found[key] |= more
		t.changed = true
	}
}

func (t *tracing) hold(local localField, more origins) {
	t.add(local, more)
	t.add(localField{local.variable, anyField}, more)
}

func (t *tracing) write(to origins) {
	t.node.writes |= to & parameters
	if to&packageVariable != 0 {
		t.node.setsVariable, t.setsItself = true, true
	}
}

func (t *tracing) run(fn *ssa.Function) {
	for t.changed = true; t.changed; {
		t.changed = false
		for _, block := range fn.Blocks {
			for _, instruction := range block.Instrs {
				result := t.trace(instruction)
				if v, ok := instruction.(ssa.Value); ok && result != 0 && mayRefer(v.Type()) {
					t.add(v, result)
				}
			}
		}
	}
}

// trace returns the origins of an instruction's value, if it has one.
func (t *tracing) trace(instruction ssa.Instruction) (result origins) {
	switch in := instruction.(type) {
	case *ssa.Store:
		local, ok := localAt(in.Addr)
		if !ok {
			t.write(t.of(in.Addr))
			break
		}
		t.hold(local, t.of(in.Val))
	case *ssa.MakeClosure:
		literal := in.Fn.(*ssa.Function)
		for j, binding := range in.Bindings {
			if t.function(literal).writes&position(len(literal.Params)+j) != 0 {
				t.write(t.found[localField{binding, anyField}])
			}
		}
	case *ssa.MapUpdate:
		t.write(t.of(in.Map))
	case *ssa.Return:
		for _, v := range in.Results {
			t.noteResult(v)
			t.node.returns |= t.of(v) & parameters
			if t.inFolder && mayRefer(v.Type()) { // what a published package shares is a constant or a cache
				t.node.returns |= t.of(v) & packageVariable
			}
		}
	case ssa.CallInstruction:
		return t.call(in.Common())
	case *ssa.UnOp:
		local, ok := localAt(in.X)
		switch {
		case !ok || in.Op != token.MUL:
			return t.of(in.X)
		case local.field == wholeVariable:
			return t.found[localField{local.variable, anyField}]
		}
		return t.found[local] | t.found[localField{local.variable, wholeVariable}]
	case *ssa.Phi:
		for _, edge := range in.Edges {
			result |= t.of(edge)
		}
	case *ssa.FieldAddr, *ssa.Field, *ssa.IndexAddr, *ssa.Index, *ssa.Lookup, *ssa.Slice, *ssa.Range, *ssa.Next,
		*ssa.Extract, *ssa.ChangeType, *ssa.ChangeInterface, *ssa.MakeInterface, *ssa.TypeAssert, *ssa.Convert:
		return t.of(*in.Operands(nil)[0])
	}
	return result
}

func (t *tracing) call(c *ssa.CallCommon) (result origins) {
	arguments := c.Args
	if builtin, ok := c.Value.(*ssa.Builtin); ok {
		switch builtin.Name() {
		case "copy", "clear", "delete":
			t.write(t.of(arguments[0]))
		case "append":
			return t.of(arguments[0])
		}
		return 0
	}
	if c.IsInvoke() {
		arguments = append([]ssa.Value{c.Value}, arguments...)
	}
	callee := t.calleeOf(c).settled()
	t.node.setsVariable = t.node.setsVariable || callee.setsVariable
	for i, argument := range arguments {
		bit := position(i)
		if callee.writes&bit != 0 && callee.publishes {
			t.write(t.of(argument) & packageVariable)
		} else if callee.writes&bit != 0 {
			t.write(t.of(argument))
		}
		if callee.returns&bit != 0 {
			result |= t.of(argument)
		}
	}
	return result | callee.returns&packageVariable
}

func (t *tracing) calleeOf(c *ssa.CallCommon) *node {
	if t.callees[c] == nil {
		switch {
		case c.IsInvoke():
			t.callees[c] = t.callee(c.Method)
		case c.StaticCallee() != nil:
			t.callees[c] = t.function(c.StaticCallee())
		default:
			t.callees[c] = new(node)
		}
	}
	return t.callees[c]
}

// mayRefer reports whether a value of a type can lead to memory that may be written.
func mayRefer(t types.Type) bool {
	basic, ok := t.Underlying().(*types.Basic)
	isError := t == types.Universe.Lookup("error").Type()
	return !isError && (!ok || basic.Kind() == types.UnsafePointer)
}
