package assist

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/renoir-go/renoir/internal/lazy"
	"github.com/renoir-go/renoir/internal/spelling"
)

const mostSuggestions = 3

var leadingName = lazy.Regexp(`^%?[\pL_][\pL\pN_]*`)

// Suggest returns the end of a message about the unknown name or command at an offset
// in text, such as "; did you mean Filter?". It returns "" if nothing is spelled alike.
func (a *Assistant) Suggest(text string, offset int) string {
	name := leadingName().FindString(text[min(offset, len(text)):])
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
	return didYouMean("", spelling.Nearest(name, append(a.namesAt(text, offset), a.namesAt(text, offset+first)...)))
}

// suggestTopic is Suggest for the argument of %doc, which may also be just the start of a name.
func (a *Assistant) suggestTopic(topic string) string {
	start, candidates := a.completeTopic(topic)
	owner, typed := topic[:start], topic[start:]
	meant := spelling.Nearest(typed, namesOf(candidates))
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
