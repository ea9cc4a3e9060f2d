package program

import (
	"cmp"
	"errors"
	"slices"

	"github.com/renoir-go/renoir/interp/internal/catalog"
	"github.com/renoir-go/renoir/interp/internal/check"
)

// A Checker takes in cells as a Program does, but runs nothing, and goes on after errors.
type Checker struct {
	program *Program
	lost    *check.Lost
	// declarers holds the statements that have declared variables, in order.
	declarers []declarer
}

type declarer struct {
	source    *catalog.Source
	variables []*catalog.Entity
}

// NewChecker returns one with no cells.
func NewChecker() *Checker {
	p := New(Options{})
	return &Checker{program: p, lost: check.NewLost(p.catalog)}
}

// Catalog returns what the cells have declared.
func (c *Checker) Catalog() *catalog.Catalog { return c.program.catalog }

// Check returns a cell's errors, less those that only follow from earlier ones. What is sound in it takes effect.
func (c *Checker) Check(source *catalog.Source) (found check.Errors) {
	c.redeclare(func(e *catalog.Entity) bool { return e.IsCode }) // a Program makes those again by itself
	for {
		err := c.declare(source)
		if err == nil {
			break
		}
		failures, ok := errors.AsType[check.Errors](err)
		if !ok {
			failures = check.Errors{catalog.Position{Source: source}.Errorf("%v", err)}
		}
		found = append(found, slices.DeleteFunc(slices.Clone(failures), c.lost.Explains)...)
		rest := c.lost.Salvage(source, failures)
		if rest.Text == source.Text {
			break
		}
		source = rest
	}
	slices.SortStableFunc(found, func(a, b *catalog.Error) int {
		_, lineA, columnA := a.Where()
		_, lineB, columnB := b.Where()
		return cmp.Or(lineA-lineB, columnA-columnB)
	})
	return found
}

// Rerun gives the variables the types that they would have after Program.Rerun.
func (c *Checker) Rerun() { c.redeclare(func(*catalog.Entity) bool { return true }) }

// redeclare takes in again the statements of those chosen variables whose types have been edited.
func (c *Checker) redeclare(chosen func(*catalog.Entity) bool) {
	isBehind := func(e *catalog.Entity) bool {
		return chosen(e) && c.Catalog().Lookup(e.Name) == e && c.Catalog().Outdated(e.Definition) != nil
	}
	for _, d := range c.declarers {
		if slices.ContainsFunc(d.variables, isBehind) {
			_ = c.declare(d.source) // then the variable stays as it is, as in a run
		}
	}
}

func (c *Checker) declare(source *catalog.Source) error {
	cell, err := c.program.declareCell(c.Catalog(), source, showNothing)
	if err != nil {
		return err
	}
	var retyped []*catalog.Entity
	for _, step := range cell.Steps {
		for _, e := range step.Variables {
			previous := c.Catalog().Lookup(e.Name)
			e.Pending = false
			c.Catalog().Bind(e)
			if previous != nil && previous != e && previous.Kind == catalog.Var &&
				c.Catalog().Outdated(previous.Definition) != nil {
				previous.Successor = e
				retyped = append(retyped, e)
			}
		}
		if len(step.Variables) > 0 {
			statement := &catalog.Source{File: source.File, Text: step.Keyword + source.Text[step.Start:step.End]}
			c.declarers = append(c.declarers, declarer{statement, step.Variables})
		}
	}
	if len(retyped) == 0 {
		return nil
	}
	if followers, err := check.Follow(c.Catalog(), retyped); err == nil {
		_, _ = c.program.declare(followers, nil) // what cannot be lowered stays as it was
	}
	return nil
}
