package interp

import "github.com/renoir-go/renoir/interp/internal/assist"

// Completeness says whether a cell can be run as it stands.
type Completeness = assist.Completeness

// The answers of [IsComplete].
const (
	Finished   = assist.Finished   // nothing is left open
	Unfinished = assist.Unfinished // more lines must follow
	Malformed  = assist.Malformed  // no further line can mend it; running it gives the error
)

// IsComplete says whether a cell is finished. It is not while a bracket, raw
// string or comment is open, or when it ends in a dot, a comma or an operator;
// indent is then the white space to start the next line with.
func IsComplete(text string) (state Completeness, indent string) {
	return assist.IsComplete(text)
}

// A Completion offers Candidates for the bytes from Start to End of a cell.
type Completion = assist.Completion

// A Candidate is one way to finish a word: its Text, its Kind (such as
// "method" or "file"), and a Detail (its type, or a summary).
type Candidate = assist.Candidate
