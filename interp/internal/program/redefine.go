package program

import (
	"fmt"
	"slices"
	"strings"

	"github.com/renoir-go/renoir/interp/internal/catalog"
	"github.com/renoir-go/renoir/interp/internal/check"
	"github.com/renoir-go/renoir/interp/internal/lower"
)

// A variable or a plain function that is declared again with its type keeps its entity, so earlier code
// sees the change by itself. Constants and generic functions are compiled into their users, so
// those users are pointed at the new entity and lowered again.

// A dependent is a definition that refers to entities.
type dependent struct {
	entity     *catalog.Entity // nil for a cell's statements, of which only the closures live on
	definition *catalog.Definition
	// code is where it can be given new meanings without a change of type.
	code []catalog.Span
}

func (d *dependent) inCode(ref catalog.Ref) bool {
	return slices.ContainsFunc(d.code, func(span catalog.Span) bool { return span.Contains(ref.Start) })
}

func (d *dependent) uses(e *catalog.Entity) bool {
	return d.entity != e && slices.ContainsFunc(d.definition.Refs, func(ref catalog.Ref) bool {
		return ref.Entity == e && (d.entity != nil || d.inCode(ref))
	})
}

// mentions reports whether d's code may select a member of this name. It errs towards yes.
func (d *dependent) mentions(name string) bool {
	return slices.ContainsFunc(d.code, func(span catalog.Span) bool {
		return strings.Contains(d.definition.Source.Text[span.Start:span.End], name)
	})
}

func (d *dependent) set(definition *catalog.Definition) {
	if d.definition = definition; d.entity != nil {
		d.entity.Definition = definition
	}
}

func (d *dependent) String() string {
	if d.entity != nil {
		return d.entity.Name
	}
	return "earlier closures"
}

// track adds the cell's code to the dependents.
func (p *Program) track(cell *check.Cell) {
	for _, declared := range cell.Declarations {
		added := &dependent{entity: declared.Entity, definition: declared.Definition}
		if declared.Definition.Header != 0 {
			added.code = []catalog.Span{{Start: declared.Definition.Header, End: declared.Definition.End}}
		}
		p.dependents = append(p.dependents, added)
	}
	for _, v := range cell.Variables {
		if v.Entity != v.Previous {
			p.dependents = append(p.dependents, &dependent{entity: v.Entity, definition: v.Entity.Definition})
		}
	}
	if len(cell.Literals) > 0 {
		p.dependents = append(p.dependents, &dependent{definition: cell.Statements, code: cell.Literals})
	}
}

// declare makes the cell's imports and declarations take effect.
func (p *Program) declare(cell *check.Cell, earlierTypes []lower.Origin) error {
	for name, path := range cell.Imports {
		p.catalog.Import(name, path)
	}
	successors := map[*catalog.Entity]*catalog.Entity{}
	for _, declared := range cell.Declarations {
		e, previous := declared.Entity, declared.Previous
		e.Definition = declared.Definition
		if e.Kind == catalog.Method {
			e.Receiver.SetMethod(e)
		} else if !declared.Anonymous {
			p.catalog.Bind(e)
		}
		if previous == e {
			p.dependents = slices.DeleteFunc(p.dependents, func(d *dependent) bool { return d.entity == e })
		} else if previous != nil && previous.Kind == e.Kind && previous.TypeKey == e.TypeKey && e.Kind != catalog.Type {
			successors[previous] = e
		}
	}
	var affected []*dependent
	for _, d := range p.dependents {
		if slices.ContainsFunc(cell.Declarations, func(declared check.Declaration) bool { return declared.Hides && d.mentions(declared.Entity.Name) }) {
			affected = append(affected, d)
		}
	}
	receivers := p.repoint(successors, affected)
	for _, declared := range cell.Declarations {
		p.noteKept(declared.Previous, declared.Entity, cell.Variables...)
	}
	return p.renewMethods(append(earlierTypes, p.typesWithMethodsOf(receivers)...))
}

// repoint lowers affected and the users of the keys again, with the values in the keys' place, as far as they still compile.
// It returns the generic types whose methods are among them.
func (p *Program) repoint(successors map[*catalog.Entity]*catalog.Entity, affected []*dependent) (receivers []*catalog.Entity) {
	changed := make([]*catalog.Entity, 0, len(successors))
	for e := range successors {
		changed = append(changed, e)
	}
	follow := func(d *dependent) {
		if d.entity != nil && d.entity.Generic {
			changed, receivers = append(changed, d.entity), append(receivers, d.entity.Receiver)
		}
	}
	for _, d := range affected {
		follow(d)
	}
	for i := 0; i < len(changed); i++ {
		for _, d := range p.dependents {
			if len(d.code) > 0 && d.uses(changed[i]) && !slices.Contains(affected, d) {
				affected = append(affected, d)
				follow(d)
			}
		}
	}
	if len(affected) > 0 && !p.lowerAgain(affected, successors) {
		for _, d := range affected {
			p.lowerAgain([]*dependent{d}, successors)
		}
	}
	return receivers
}

func (p *Program) lowerAgain(group []*dependent, successors map[*catalog.Entity]*catalog.Entity) (done bool) {
	var before, after []*catalog.Definition
	for _, d := range group {
		before = append(before, d.definition)
		d.set(d.definition.Repointed(func(ref catalog.Ref) *catalog.Entity {
			if d.inCode(ref) {
				return successors[ref.Entity]
			}
			return nil
		}))
		after = append(after, d.definition)
	}
	unit, err := check.Again(p.catalog, after)
	if err == nil {
		err = p.linker.Link(unit, func(b *lower.Batch) { b.LowerAll() })
	}
	for i := 0; err != nil && i < len(group); i++ {
		group[i].set(before[i])
	}
	return err == nil
}

// noteKept tells the user which code still has the earlier meaning of a name. The variables that are about to be declared again do not count.
func (p *Program) noteKept(previous, next *catalog.Entity, coming ...check.Variable) {
	if previous == nil || previous == next {
		return
	}
	var users []string
	for _, d := range p.dependents {
		replaced := slices.ContainsFunc(coming, func(v check.Variable) bool { return d.entity != nil && v.Previous == d.entity && v.Entity != d.entity })
		if d.uses(previous) && d.definition != previous.Definition && p.isCurrent(d.entity) && !replaced && !slices.Contains(users, d.String()) {
			users = append(users, d.String())
		}
	}
	const mostNamed = 5
	if len(users) > mostNamed {
		users = append(users[:mostNamed], fmt.Sprint(len(users)-mostNamed, " more"))
	}
	if len(users) > 0 {
		p.options.Note(fmt.Sprintf("%s has changed; its earlier definition is kept by %s", next.Name, strings.Join(users, ", ")))
	}
}

func (p *Program) isCurrent(e *catalog.Entity) bool {
	if e != nil && e.Kind == catalog.Method {
		return e.Receiver.Method(e.Name) == e && p.isCurrent(e.Receiver)
	}
	return e == nil || p.catalog.Lookup(e.Name) == e
}
