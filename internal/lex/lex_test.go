package lex

import (
	"strings"
	"testing"
)

func TestCommandsAreToldFromGo(t *testing.T) {
	for text, want := range map[string]string{
		"a % b":                    "a|%|b",
		"%load a/*.cells\nx":       "<%load a/*.cells>|x",
		"%time f(1)":               "<%time>|f|(|1|)",
		"%time %load a/*.cells\nx": "<%time>|<%load a/*.cells>|x",
		"`a\r\n%b`\n\t%vars":       "`a\r\n%b`|<%vars>",
		"/* open\n%vars":           "/* open\n%vars",
	} {
		var pieces []string
		for _, token := range Cell(text) {
			if piece := text[token.Start:token.End]; token.Command {
				pieces = append(pieces, "<"+piece+">")
			} else if piece != "" {
				pieces = append(pieces, piece)
			}
		}
		if got := strings.Join(pieces, "|"); got != want {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}
