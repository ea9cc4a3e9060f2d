// Package check type-checks a cell as one ordinary Go package.
//
// The package holds the cell's declarations, its statements as one function, and stubs of the earlier
// entities that it reaches. Names that have since been declared again appear under their unique names.
// A cell's top-level variables must outlive it, so there are two passes: the first checks the statements
// as a block to learn those variables' types, and the second declares them at package level.
package check

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"sync"

	"github.com/renoir-go/renoir/interp/internal/catalog"
)

// Functions that a unit declares beside the user's.
const (
	// StatementsFunc holds a cell's statements.
	StatementsFunc = "cell" + catalog.Mark
	// ShowFunc(values...) is called with the values of the last expression.
	ShowFunc = "show" + catalog.Mark
	// ShowErrorFunc(err) is called with the result of an earlier statement that waits for a job.
	ShowErrorFunc = "showError" + catalog.Mark
	// StepFunc(n) is called once the first n of Cell.Steps have run.
	StepFunc = "step" + catalog.Mark
)

// A Unit is a checked package.
type Unit struct {
	Fset  *token.FileSet
	Files []*ast.File
	Pkg   *types.Package
	Info  *types.Info

	pieces   []*piece // in order of position
	entities map[types.Object]*catalog.Entity
	// instances is what SetInstance has recorded.
	instances sync.Map
}

// A piece is one file of a unit, parsed from part of a source.
type piece struct {
	syntax *ast.File
	source *catalog.Source
	span   catalog.Span
	base   token.Pos // where the file starts
	origin token.Pos // where the source's text would start

	definition *catalog.Definition
	headerOnly bool // its function's body was left out on purpose
}

func (p *piece) offset(pos token.Pos) int { return int(pos - p.origin) }

func (p *piece) position(pos token.Pos) catalog.Position {
	return catalog.Position{Source: p.source, Offset: min(max(p.offset(pos), p.span.Start), p.span.End)}
}

func (u *Unit) pieceAt(pos token.Pos) *piece {
	next, _ := slices.BinarySearchFunc(u.pieces, pos+1, func(p *piece, pos token.Pos) int { return int(p.base - pos) })
	if next == 0 {
		return nil
	}
	return u.pieces[next-1]
}

// Position returns the place in a cell that pos stands for. It is not valid for the library's code.
func (u *Unit) Position(pos token.Pos) catalog.Position {
	if p := u.pieceAt(pos); p != nil && p.source.File != "" {
		return p.position(pos)
	}
	return catalog.Position{}
}

// DefinitionAt returns the declaration, or the cell's statements, that pos lies in, or nil.
func (u *Unit) DefinitionAt(pos token.Pos) *catalog.Definition {
	if p := u.pieceAt(pos); p != nil {
		return p.definition
	}
	return nil
}

// EntityOf returns the entity that object declares, or nil if it is local or the library's.
func (u *Unit) EntityOf(object types.Object) *catalog.Entity {
	if fn, ok := object.(*types.Func); ok {
		object = fn.Origin()
	}
	return u.entities[object]
}
