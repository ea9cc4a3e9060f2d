package item

import (
	"testing"

	"github.com/renoir-go/renoir/internal/view"
)

func TestProseBreaksBetweenWords(t *testing.T) {
	for prose, want := range map[Prose]string{
		"it fits\nas it is":                         "it fits\nas it is",
		"a paragraph that is too wide\nis filled":   "a paragraph that is\ntoo wide is filled",
		"one\ntwo\n\nonly this paragraph is wide":   "one\ntwo\n\nonly this paragraph\nis wide",
		"Names:\n    Map Filter Fold Reduce":        "Names:\n    Map Filter Fold\n    Reduce",
		"%a N  lists all the names\n%b    ends":     "%a N  lists all the\n      names\n%b    ends",
		"see example.org/a/path/that/is/long first": "see\nexample.org/a/path/that/is/long\nfirst",
		"世界世界世 世界世界世":                               "世界世界世\n世界世界世",
	} {
		if got := prose.Text(view.Style{Width: 20}); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
		if got := prose.Text(view.Style{}); got != string(prose) {
			t.Errorf("with no width, got %q, want %q", got, prose)
		}
	}
}
