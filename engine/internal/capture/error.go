package capture

import "github.com/renoir-go/renoir/internal/linkage"

// An Error is a refusal of something that a closure does.
type Error struct {
	Message string
	At      linkage.Position
}

func (e *Error) Error() string { return e.Message }

// Where returns the place of the offending code.
func (e *Error) Where() (file string, line, column int) { return e.At.File, e.At.Line, e.At.Column }
