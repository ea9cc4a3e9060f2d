package view

import (
	"strings"
	"testing"
)

func TestWrap(t *testing.T) {
	for text, want := range map[string]string{
		"one two three":   "one two|three",
		"  indented\n\nx": "  inden|ted||x",
		"世界世界世":           "世界世|界世",
	} {
		if got := strings.Join(Wrap(text, 7), "|"); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
