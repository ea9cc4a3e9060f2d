package program

import (
	"go/types"
	"slices"

	"github.com/renoir-go/renoir/interp/internal/catalog"
	"github.com/renoir-go/renoir/interp/internal/check"
	"github.com/renoir-go/renoir/interp/internal/lower"
)

// typesGainingMethods returns the types that exist already and whose method sets the cell changes.
func (p *Program) typesGainingMethods(cell *check.Cell) []lower.Origin {
	var receivers []*catalog.Entity
	for _, declared := range cell.Declarations {
		if declared.Entity.Kind == catalog.Method && declared.Entity != declared.Previous {
			receivers = append(receivers, declared.Entity.Receiver)
		}
	}
	return p.typesWithMethodsOf(receivers)
}

// typesWithMethodsOf returns the run-time types that are, instantiate or embed one of the receivers.
func (p *Program) typesWithMethodsOf(receivers []*catalog.Entity) []lower.Origin {
	if len(receivers) == 0 {
		return nil
	}
	var found []lower.Origin
	for _, origin := range p.linker.Origins() {
		if takesMethodsFrom(origin.Unit, origin.Type, receivers, map[types.Type]bool{}) {
			found = append(found, origin)
		}
	}
	return found
}

func takesMethodsFrom(unit *check.Unit, t types.Type, receivers []*catalog.Entity, seen map[types.Type]bool) bool {
	if pointer, ok := types.Unalias(t).(*types.Pointer); ok {
		t = pointer.Elem()
	}
	t = types.Unalias(t)
	if seen[t] {
		return false
	}
	seen[t] = true
	named, ok := t.(*types.Named)
	if ok && unit.EntityOf(named.Obj()) != nil && slices.Contains(receivers, unit.EntityOf(named.Obj())) {
		return true
	}
	fields, ok := t.Underlying().(*types.Struct)
	return ok && slices.ContainsFunc(slices.Collect(fields.Fields()), func(field *types.Var) bool {
		return field.Embedded() && takesMethodsFrom(unit, field.Type(), receivers, seen)
	})
}

// renewMethods checks a variable of each type, to learn its methods as they are now.
func (p *Program) renewMethods(origins []lower.Origin) error {
	var samples []*catalog.Entity
	var definitions []*catalog.Definition
	for _, origin := range origins {
		sample := catalog.NewEntity("sample", catalog.Var)
		sample.Definition = origin.Unit.VariableDefinition(sample, origin.Type)
		if sample.Definition != nil {
			samples, definitions = append(samples, sample), append(definitions, sample.Definition)
		}
	}
	if len(samples) == 0 {
		return nil
	}
	unit, err := check.Again(p.catalog, definitions)
	if err != nil {
		return err
	}
	return p.linker.Link(unit, func(b *lower.Batch) {
		for _, sample := range samples {
			b.RenewMethods(unit.Pkg.Scope().Lookup(sample.UniqueName()).Type())
		}
	})
}
