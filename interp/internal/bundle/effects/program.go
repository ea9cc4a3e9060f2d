package effects

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"strconv"

	"golang.org/x/tools/go/ssa"
	"golang.org/x/tools/go/types/typeutil"

	"github.com/renoir-go/renoir/internal/linkage"
)

// A Program is a bundle's source in SSA form.
type Program struct {
	pkg       *ssa.Package
	factories []factory
	globals   map[*ssa.Global]int // index in the table
	types     []types.Type

	layouts typeutil.Map // of []slot
	locals  map[*ssa.Function]*locals
}

// A factory is what one of the source's factories returns.
type factory struct {
	fn *ssa.Function
	// variables has, for each of fn's free variables, its index in the factory's list.
	variables []int
}

// Build converts a bundle's checked source.
func Build(files *token.FileSet, file *ast.File, checked *types.Package, info *types.Info) (*Program, error) {
	program := ssa.NewProgram(files, ssa.InstantiateGenerics|ssa.BuildSerially|ssa.BareInits)
	// A library's generic members may be in a second package, which nothing imports.
	for _, object := range info.Uses {
		if pkg := object.Pkg(); pkg != nil && pkg != checked && program.Package(pkg) == nil {
			program.CreatePackage(pkg, nil, nil, false)
		}
	}
	p := &Program{
		pkg:     program.CreatePackage(checked, []*ast.File{file}, info, false),
		globals: map[*ssa.Global]int{},
		locals:  map[*ssa.Function]*locals{},
	}
	p.pkg.Build()
	return p, p.readTable()
}

func (p *Program) readTable() error {
	for i := 0; ; i++ {
		fn := p.pkg.Func(linkage.FactoryPrefix + strconv.Itoa(i))
		if fn == nil {
			break
		}
		f, err := readFactory(fn)
		if err != nil {
			return err
		}
		p.factories = append(p.factories, f)
	}
	table := returned(p.pkg.Func(linkage.TableFunc))
	for address, i := range listed(table[1]) {
		if global, ok := address.(*ssa.Global); ok {
			p.globals[global] = i
		}
	}
	for i := 0; ; i++ {
		alias := p.pkg.Pkg.Scope().Lookup(linkage.TypePrefix + strconv.Itoa(i))
		if alias == nil {
			return nil
		}
		p.types = append(p.types, types.Unalias(alias.Type()))
	}
}

func readFactory(fn *ssa.Function) (factory, error) {
	results := returned(fn)
	switch made := results[0].(type) {
	case *ssa.Extract: // it only calls an instance of a generic factory
		return readFactory(made.Tuple.(*ssa.Call).Call.StaticCallee())
	case *ssa.MakeInterface:
		switch closure := made.X.(type) {
		case *ssa.Function:
			return factory{fn: closure}, nil
		case *ssa.MakeClosure:
			f := factory{fn: closure.Fn.(*ssa.Function)}
			indices := listed(results[1])
			for _, binding := range closure.Bindings {
				f.variables = append(f.variables, indices[binding])
			}
			return f, nil
		}
	}
	return factory{}, fmt.Errorf("%s is not a factory", fn.Name())
}

// returned gives the results of a function that has one block.
func returned(fn *ssa.Function) []ssa.Value {
	instructions := fn.Blocks[0].Instrs
	return instructions[len(instructions)-1].(*ssa.Return).Results
}

// listed gives the index of each element of a []any literal.
func listed(literal ssa.Value) map[ssa.Value]int {
	indices := map[ssa.Value]int{}
	slice, ok := literal.(*ssa.Slice)
	if !ok {
		return indices
	}
	for _, use := range *slice.X.Referrers() {
		if element, ok := use.(*ssa.IndexAddr); ok {
			store := (*element.Referrers())[0].(*ssa.Store)
			indices[store.Val.(*ssa.MakeInterface).X] = int(element.Index.(*ssa.Const).Int64())
		}
	}
	return indices
}

// instructionPos returns the position of an instruction or, for the implicit
// loads and stores that have none, of their address.
func instructionPos(instruction ssa.Instruction) token.Pos {
	if instruction == nil {
		return token.NoPos
	}
	if pos := instruction.Pos(); pos.IsValid() {
		return pos
	}
	for _, operand := range instruction.Operands(nil) {
		if inner, ok := (*operand).(ssa.Instruction); ok && inner.Pos().IsValid() {
			return inner.Pos()
		}
	}
	for _, neighbour := range instruction.Block().Instrs {
		if _, isVariable := neighbour.(*ssa.Alloc); !isVariable && neighbour.Pos().IsValid() {
			return neighbour.Pos()
		}
	}
	return token.NoPos
}
