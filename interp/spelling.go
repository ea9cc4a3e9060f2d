package interp

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/renoir-go/renoir/interp/internal/catalog"
	"github.com/renoir-go/renoir/interp/internal/check"
)

// unknownName matches the type checker's complaints about a name, unless they already end in a hint.
var unknownName = regexp.MustCompile(`^undefined: [\pL\pN_.]+$| has no field or method [\pL\pN_]+\)$|^unknown field \S+ in struct literal of type [^,;]+$`)

var leadingName = regexp.MustCompile(`^[\pL_][\pL\pN_]*`)

// suggestNames adds what may have been meant to the errors about unknown names.
func (s *Session) suggestNames(list check.Errors) {
	for _, e := range list[:min(len(list), mostErrors)] {
		if e.Source != nil && unknownName.MatchString(e.Message) {
			e.Message += didYouMean(s.meantAt(e.Position))
		}
	}
}

// meantAt returns the names that could stand in the place of an unknown one.
func (s *Session) meantAt(at catalog.Position) []string {
	text := at.Source.Text
	name := leadingName.FindString(text[min(at.Offset, len(text)):])
	if name == "" {
		return nil
	}
	if before := strings.TrimSpace(text[:at.Offset]); !strings.HasSuffix(before, ".") && strings.HasPrefix(text[at.Offset+len(name):], "(") {
		for _, qualifier := range []string{"renoir.", "display."} {
			if slices.Contains(s.namesAt(qualifier, len(qualifier)), name) {
				return []string{qualifier + name}
			}
		}
	}
	// Packages and built-in names are offered only after a first letter.
	_, first := utf8.DecodeRuneInString(name)
	return nearest(name, append(s.namesAt(text, at.Offset), s.namesAt(text, at.Offset+first)...))
}

// namesAt returns the names that completion offers at a cursor.
func (s *Session) namesAt(text string, cursor int) []string {
	var names []string
	for _, c := range s.Complete(text, cursor).Candidates {
		if c.Kind != "keyword" {
			names = append(names, c.Text)
		}
	}
	return names
}

// didYouMean returns the end of a message, or "" for no names.
func didYouMean(names []string) string {
	if len(names) == 0 {
		return ""
	}
	return "; did you mean " + strings.Join(names, " or ") + "?"
}

// nearest returns the few names that are the fewest slips from typed. Case is no slip.
// A short word is allowed fewer, or it would be near to anything.
func nearest(typed string, names []string) []string {
	const lettersPerSlip, mostSlips, mostNames = 4, 2, 3
	word := []rune(strings.ToLower(typed))
	fewest := min((len(word)+1)/lettersPerSlip, mostSlips)
	var best []string
	for _, name := range names {
		switch n := slips(word, []rune(strings.ToLower(name))); {
		case name == typed:
		case n < fewest:
			fewest, best = n, []string{name}
		case n == fewest:
			best = append(best, name)
		}
	}
	slices.Sort(best)
	best = slices.Compact(best)
	return best[:min(len(best), mostNames)]
}

// slips counts the letters to add, drop, change or swap with a neighbour to make b of a.
func slips(a, b []rune) int {
	older, above, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range a {
		older, above, row = above, row, older
		row[0] = i + 1
		for j := range b {
			row[j+1] = min(above[j], above[j+1], row[j]) + 1
			if a[i] == b[j] {
				row[j+1] = above[j]
			} else if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], older[j-1]+1)
			}
		}
	}
	return row[len(b)]
}
