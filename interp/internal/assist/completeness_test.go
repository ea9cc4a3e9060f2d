package assist

import "testing"

func TestIsComplete(t *testing.T) {
	for _, c := range []struct {
		text   string
		state  Completeness
		indent string
	}{
		{"", Finished, ""},
		{"x := 1", Finished, ""},
		{"x++", Finished, ""},
		{"// only a comment (", Finished, ""},
		{`s := "{" // }`, Finished, ""},
		{"r := '('", Finished, ""},
		{"func f() {\n\treturn\n}", Finished, ""},
		{"s := `a\r\n%b (\n`", Finished, ""},
		{"%load it's (a `file.", Finished, ""},
		{"%mode native\nx := 1", Finished, ""},
		{"%time f()", Finished, ""},
		{"%time for {", Unfinished, "\t"},
		{"%cores 2\nif x {", Unfinished, "\t"},
		{"func f() {", Unfinished, "\t"},
		{"func f() {\n\tif x {", Unfinished, "\t\t"},
		{"func f() {\n\tif x {\n\t}", Unfinished, "\t"},
		{"s.Map(func(n int) int {", Unfinished, "\t"},
		{"f(1,", Unfinished, "\t"},
		{"s.", Unfinished, "\t"},
		{"s.\n\tShuffle(). // and then\n", Unfinished, "\t"},
		{"x := 7 %", Unfinished, "\t"},
		{"x :=", Unfinished, "\t"},
		{"outer:", Unfinished, ""},
		{"if x {\n} else", Unfinished, ""},
		{"if x {\n\ts := `raw", Unfinished, ""},
		{"x := 1 /* open", Unfinished, ""},
		{`f("open`, Malformed, ""},
		{"f(]", Malformed, ""},
		{"} {", Malformed, ""},
	} {
		if state, indent := IsComplete(c.text); state != c.state || indent != c.indent {
			t.Errorf("IsComplete(%q) = %v, %q; want %v, %q", c.text, state, indent, c.state, c.indent)
		}
	}
}
