package assist

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

const mostSuggestions = 3

var leadingName = regexp.MustCompile(`^%?[\pL_][\pL\pN_]*`)

// Suggest returns the end of a message about the unknown name or command at an offset
// in text, such as "; did you mean Filter?". It returns "" if nothing is spelled alike.
func (a *Assistant) Suggest(text string, offset int) string {
	name := leadingName.FindString(text[min(offset, len(text)):])
	if name == "" {
		return ""
	}
	isSelected := strings.HasSuffix(strings.TrimSpace(text[:offset]), ".")
	isCalled := strings.HasPrefix(text[offset+len(name):], "(")
	if isCalled && !isSelected {
		for _, qualifier := range []string{"renoir.", "display."} {
			if slices.Contains(a.namesAt(qualifier, len(qualifier)), name) {
				return didYouMean(qualifier, []string{name})
			}
		}
	}
	// Packages and built-in names are offered only after a first letter.
	_, first := utf8.DecodeRuneInString(name)
	return didYouMean("", nearest(name, append(a.namesAt(text, offset), a.namesAt(text, offset+first)...)))
}

// suggestTopic is Suggest for the argument of %doc, which may also be just the start of a name.
func (a *Assistant) suggestTopic(topic string) string {
	start, candidates := a.completeTopic(topic)
	owner, typed := topic[:start], topic[start:]
	meant := nearest(typed, namesOf(candidates))
	if len(meant) == 0 && typed != "" {
		meant = namesOf(matching(candidates, typed))
	}
	return didYouMean(owner, meant)
}

// namesAt returns the names that completion offers at a cursor.
func (a *Assistant) namesAt(text string, cursor int) []string {
	return namesOf(a.Complete(text, cursor).Candidates)
}

func namesOf(candidates []Candidate) []string {
	var names []string
	for _, c := range candidates {
		if c.Kind != "keyword" {
			names = append(names, c.Text)
		}
	}
	return names
}

func didYouMean(qualifier string, names []string) string {
	if len(names) == 0 {
		return ""
	}
	names = names[:min(len(names), mostSuggestions)]
	return "; did you mean " + qualifier + strings.Join(names, " or "+qualifier) + "?"
}

// nearest returns the names at the least edit distance from typed, whatever their case.
// A short word is allowed fewer edits, or it would be near to anything.
func nearest(typed string, names []string) []string {
	const lettersPerEdit, mostEdits = 4, 2
	word := []rune(strings.ToLower(typed))
	fewest := min((len(word)+1)/lettersPerEdit, mostEdits)
	var best []string
	for _, name := range names {
		switch n := editDistance(word, []rune(strings.ToLower(name))); {
		case name == typed:
		case n < fewest:
			fewest, best = n, []string{name}
		case n == fewest:
			best = append(best, name)
		}
	}
	slices.Sort(best)
	return slices.Compact(best)
}

// editDistance counts the letters to add, drop, change or swap with a neighbour to make b of a.
func editDistance(a, b []rune) int {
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
