package effects

import (
	"go/token"
	"go/types"
	"math/bits"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/renoir-go/renoir/internal/lazy"
	"github.com/renoir-go/renoir/interp/internal/library"
)

// origins says where the memory that a value refers to comes from. It has a bit for each parameter.
type origins uint32

func position(i int) origins { return 1 << min(i, 15) }

// A summary says which memory a function plainly writes to, and which it returns. It follows
// pointers through the function's own variables, its closures and its calls, but not through new objects or assembly.
// A closure's captured variables count as parameters after its own.
type summary struct {
	writes, returns origins
	// stores is writes with the atomic ones.
	stores origins
	// records is the part of stores that is no memo. See records.go.
	records origins
	// suspects is stores with those that only some callee may make, or one of which nothing is known.
	suspects origins
	// results is what its results may be themselves, if resultsKnown. See results.go.
	results            origins
	resultsKnown       bool
	hasReferringResult bool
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
		common = summary{
			writes:  common.writes & other.writes,
			stores:  common.stores & other.stores,
			records: common.records & other.records,
			returns: common.returns & other.returns,
		}
	}
	return common
}

// suspected returns a node's suspects. For an indirect call, those are any of its members'.
func (n *node) suspected() origins {
	all := n.suspects
	for _, member := range n.members {
		all |= member.suspected()
	}
	return all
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
	s.stores, s.suspects = s.writes, s.writes|origins(c.fills)|writtenInterfaces(fn)
	s.publishes = fn.Pkg().Path() == "sync/atomic" && !strings.HasPrefix(fn.Name(), "Add")
	if fn.Pkg().Path() == "reflect" {
		s.returns = 1
	}
	s.resultsKnown = c.does&copies != 0
	return s
}

// writtenInterfaces returns the parameters such as an io.Writer, whose methods change them.
func writtenInterfaces(fn *types.Func) (written origins) {
	for i, t := range parameterTypes(fn.Signature()) {
		methods, ok := t.Underlying().(*types.Interface)
		if !ok {
			continue
		}
		for method := range methods.Methods() {
			if c := methodContract(method.Name()); (c.writes | c.fills).has(0) {
				written |= position(i)
			}
		}
	}
	return written
}

// findWrites summarizes a package's functions.
func (s *Survey) findWrites(functions []*ssa.Function) {
	tracings := make([]*tracing, len(functions))
	for i, fn := range functions {
		tracings[i] = &tracing{Survey: s, node: s.function(fn), found: map[any]origins{}, records: recordsOf(fn)}
		tracings[i].node.resultsKnown = len(fn.Blocks) > 0
		if len(fn.Blocks) == 0 {
			tracings[i].write(assemblyWrites(fn.Signature))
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

// A tracing follows origins through one function.
type tracing struct {
	*Survey
	node *node
	// found is by ssa.Value, and by localField.
	found   map[any]origins
	changed bool
	records map[ssa.Instruction]ssa.Value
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
	t.node.writes |= to
	t.node.stores |= to
	t.node.suspects |= to
}

func (t *tracing) run(fn *ssa.Function) {
	for t.changed = true; t.changed; {
		t.changed = false
		for instruction := range instructionsOf(fn) {
			t.node.records |= t.found[t.records[instruction]]
			result := t.trace(instruction)
			if v, ok := instruction.(ssa.Value); ok && result != 0 && mayRefer(v.Type()) {
				t.add(v, result)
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
			t.write(t.found[in.Addr])
			break
		}
		t.hold(local, t.found[in.Val])
	case *ssa.MakeClosure:
		literal := in.Fn.(*ssa.Function)
		for j, binding := range in.Bindings {
			bit, captured := position(len(literal.Params)+j), t.found[localField{binding, anyField}]
			if t.function(literal).writes&bit != 0 {
				t.write(captured)
			}
			if t.function(literal).suspects&bit != 0 {
				t.node.suspects |= captured
			}
		}
	case *ssa.MapUpdate:
		t.write(t.found[in.Map])
	case *ssa.Return:
		for _, v := range in.Results {
			t.noteResult(v)
			t.node.returns |= t.found[v]
		}
	case ssa.CallInstruction:
		return t.call(in.Common())
	case *ssa.UnOp:
		local, ok := localAt(in.X)
		switch {
		case !ok || in.Op != token.MUL:
			return t.found[in.X]
		case local.field == wholeVariable:
			return t.found[localField{local.variable, anyField}]
		}
		return t.found[local] | t.found[localField{local.variable, wholeVariable}]
	case *ssa.Phi:
		for _, edge := range in.Edges {
			result |= t.found[edge]
		}
	default:
		return t.found[wholeOf(instruction)]
	}
	return result
}

// wholeOf returns the value of which an instruction's is a part or another form, or nil.
func wholeOf(instruction ssa.Instruction) ssa.Value {
	switch instruction.(type) {
	case *ssa.FieldAddr, *ssa.Field, *ssa.IndexAddr, *ssa.Index, *ssa.Lookup, *ssa.Slice, *ssa.Range, *ssa.Next,
		*ssa.Extract, *ssa.ChangeType, *ssa.ChangeInterface, *ssa.MakeInterface, *ssa.TypeAssert, *ssa.Convert:
		return *instruction.Operands(nil)[0]
	}
	return nil
}

func (t *tracing) call(c *ssa.CallCommon) origins {
	callee := t.calleeOf(c).settled()
	originsAt := func(positions origins) (all origins) {
		for _, argument := range argumentsAt(c, positions) {
			all |= t.found[argument]
		}
		return all
	}
	t.node.stores |= originsAt(callee.stores)
	t.node.records |= originsAt(callee.records)
	t.node.suspects |= originsAt(t.suspectsOf(c))
	if !callee.publishes {
		t.write(originsAt(callee.writes))
	}
	return originsAt(callee.returns)
}

func (t *tracing) suspectsOf(c *ssa.CallCommon) origins {
	callee := t.calleeOf(c)
	_, isBuiltin := c.Value.(*ssa.Builtin)
	_, isParameter := c.Value.(*ssa.Parameter)
	switch {
	case isBuiltin: // append fills spare capacity
		return callee.writes | callee.returns
	case c.StaticCallee() != nil:
		return callee.suspects
	case isParameter && !c.IsInvoke(): // whoever has passed it answers for it
		return 0
	case !c.IsInvoke():
		return origins(every)
	case c.Method.Pkg() != nil && t.has(c.Method.Pkg().Path()):
		return callee.suspected()
	}
	terms := methodContract(c.Method.Name())
	return callee.suspected() | origins(terms.writes|terms.fills)
}

// argumentsAt returns some of a call's, whose first is the receiver if it has one.
func argumentsAt(c *ssa.CallCommon, positions origins) (chosen []ssa.Value) {
	arguments := c.Args
	if c.IsInvoke() {
		arguments = append([]ssa.Value{c.Value}, arguments...)
	}
	for i, argument := range arguments {
		if positions&position(i) != 0 {
			chosen = append(chosen, argument)
		}
	}
	return chosen
}

var errorType = types.Universe.Lookup("error").Type()

// mayRefer reports whether a value of a type can lead to memory that may be written.
func mayRefer(t types.Type) bool {
	basic, ok := t.Underlying().(*types.Basic)
	return t != errorType && (!ok || basic.Kind() == types.UnsafePointer)
}
