package capture

import "github.com/renoir-go/renoir/internal/linkage"

// The parts of the contract with the session that the rest of the engine meets.
type (
	// Code is the session's knowledge of its cells' source.
	Code = linkage.Code
	// Source is a bundle's code, as one Go file.
	Source = linkage.Source
	// Position is a place in a cell.
	Position = linkage.Position
)

// Names that the other files of a job's package main rely on.
const (
	SourceFile    = linkage.SourceFile
	TableFunc     = linkage.TableFunc
	TypePrefix    = linkage.TypePrefix
	FactoryPrefix = linkage.FactoryPrefix
	RenoirPath    = linkage.RenoirPath
)

// PortableNames lists the part of package renoir that a job process must have.
func PortableNames() []string { return linkage.PortableNames() }

// An Error is a refusal of something that a closure does.
type Error struct {
	Message string
	At      Position
}

func (e *Error) Error() string { return e.Message }

// Where returns the place of the offending code.
func (e *Error) Where() (file string, line, column int) { return e.At.File, e.At.Line, e.At.Column }
