package program

import (
	"slices"
	"strings"

	"github.com/renoir-go/renoir/interp/internal/catalog"
	"github.com/renoir-go/renoir/interp/internal/check"
	"github.com/renoir-go/renoir/interp/internal/journal"
	"github.com/renoir-go/renoir/interp/internal/lower"
)

// declare links a cell, and makes its imports and declarations take effect.
func (p *Program) declare(checked *check.Cell, show func(...any)) (*linkedCell, error) {
	earlierTypes := p.typesGainingMethods(checked)
	cell, err := p.link(checked, show)
	if err != nil {
		return nil, err
	}
	p.noteFollowed(p.journal.Declare(checked))
	for name, path := range cell.Imports {
		p.catalog.Import(name, path)
	}
	var hiding []*catalog.Entity
	replaces := false
	for _, declared := range cell.Declarations {
		e := declared.Entity
		e.Definition, e.Fingerprint = declared.Definition, declared.Fingerprint
		if !declared.Anonymous {
			p.catalog.Bind(e)
		}
		if declared.Hides && declared.Follows == "" {
			hiding = append(hiding, e)
		}
		replaces = replaces || declared.Previous != nil && declared.Previous != e
		p.edited = p.edited || declared.Previous != nil || e.Kind == catalog.Method
	}
	if replaces || len(hiding) > 0 {
		p.updateClosures(checked.Declarations, hiding)
	}
	err = p.renewMethods(earlierTypes)
	p.follow(hiding)
	return cell, err
}

// follow has earlier declarations take up the variables, or the methods that hide promoted ones,
// that the catalog has gained.
func (p *Program) follow(gained []*catalog.Entity) {
	if !slices.ContainsFunc(gained, p.journal.HasChanged) {
		return
	}
	p.edited = true
	checked, err := check.Follow(p.catalog, gained)
	if err == nil && len(checked.Declarations)+len(checked.Broken) > 0 {
		_, _ = p.declare(checked, nil) // what cannot be lowered stays as it was, and so is stale
	}
}

// updateClosures lowers the function literals of earlier statements again, as far as they still compile. Constants and
// generic functions are compiled into their users, which would otherwise miss a new one of the same type.
func (p *Program) updateClosures(declarations []check.Declaration, hiding []*catalog.Entity) {
	declared := map[*catalog.Entity]bool{}
	for _, d := range declarations {
		declared[d.Entity] = true
	}
	successor := func(ref catalog.Ref) *catalog.Entity {
		e := ref.Entity
		if e == nil || ref.Literal == catalog.NoLiteral || e.Kind == catalog.Type || e.Kind == catalog.Var {
			return nil
		}
		now := p.catalog.Current(e)
		if now == e || !declared[now] || now.Kind != e.Kind || now.TypeKey != e.TypeKey || now.Receiver != e.Receiver {
			return nil
		}
		return now
	}
	var affected []*journal.Cell
	for _, cell := range p.journal.Cells() {
		d := cell.Statements
		if d == nil {
			continue
		}
		selects := func(method *catalog.Entity) bool {
			return strings.Contains(d.Source.Text, "func") && strings.Contains(d.Source.Text, method.Name)
		}
		follows := func(ref catalog.Ref) bool { return successor(ref) != nil }
		if slices.ContainsFunc(d.Refs, follows) || slices.ContainsFunc(hiding, selects) {
			affected = append(affected, cell)
		}
	}
	if len(affected) > 0 && !p.lowerAgain(affected, successor) {
		for _, cell := range affected {
			p.lowerAgain([]*journal.Cell{cell}, successor)
		}
	}
}

func (p *Program) lowerAgain(cells []*journal.Cell, successor func(catalog.Ref) *catalog.Entity) (done bool) {
	var repointed []*catalog.Definition
	for _, cell := range cells {
		repointed = append(repointed, cell.Statements.Repointed(successor))
	}
	unit, err := check.Again(p.catalog, repointed)
	if err == nil {
		err = p.linker.Link(unit, func(b *lower.Batch) { b.LowerAll() })
	}
	if err != nil {
		return false
	}
	for i, cell := range cells {
		cell.Statements = repointed[i]
	}
	return true
}
