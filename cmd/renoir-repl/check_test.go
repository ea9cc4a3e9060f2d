package main

import (
	"regexp"
	"strings"
	"testing"
)

func TestCheck(t *testing.T) {
	const oldRow, newRow = "type Row struct{ A int }", "type Row struct{ B int }"
	for name, c := range map[string]struct {
		script string
		errors string // the line of each, and the start of its message
	}{
		"runs nothing": {script: cells(`var n = 1 / len(os.Args[1:]); fmt.Println(n); os.Exit(3)`,
			"func init() { panic(1) }\nfunc main() { panic(2) }",
			"%sh exit 1\n%save b.cells\n%vars\n%join :1\n%time n")},
		"in each cell": {cells("a", "x := 1", `x + ""`), "1 undefined: a|5 invalid operation"},
		"of each kind": {
			cells("func f() { a }\nb\nfunc g() { 1 + }\nb"), "1 undefined: a|2 undefined: b|3 expected|4 undefined: b",
		},
		"none follow from a variable": {
			cells("x, y := 1, 2; z := a", "w := z + 1", "fmt.Println(w, x)", "y.F"), "1 undefined: a|7 y.F undefined"},
		"or from a redeclared one": {cells("x := 1", `x := a + ""`, "len(x)"), "3 undefined: a"},
		"or from one that hides":   {cells("path, max := a, 1", "path.F(max + 1)"), "1 undefined: a"},
		"or from a type": {
			cells("type T struct{ A Nothing }\nfunc (T) M() {}", "var t T; t.M()"), "1 undefined: Nothing"},
		"or from a method": {
			cells("type T int\nfunc (T) String() text { return `` }", "T(1).String(); var _ fmt.Stringer = T(1)"),
			"2 undefined: text"},
		"or from an import": {
			cells("import (\n\"no.test/gone/v2\"\ns \"strings\"\n)", "gone.F(); s.Nothing()"),
			"2 cannot import|6 undefined: s.Nothing"},
		"or from an open brace": {cells("func f() {\nfunc g() {}", "f(); g(); h()"), "2 expected|4 undefined: h"},
		"a signature stays": {
			cells("func f(int) int { return a }\ns := renoir.Range(0, 1).Map(func(int) int { return b })",
				`f(""); s.Mapp()`),
			"1 undefined: a|2 undefined: b|4 cannot use|4 s.Mapp undefined"},
		"headers": {cells("for i := 0; i < a; i++ {}\nx := 1", "x.F"), "1 undefined: a|4 x.F undefined"},
		"redeclarations": {script: cells("x := 1", `x := ""; len(x)`, oldRow,
			"rows := []Row{}; get := func(r Row) Row { return r }", "func first() Row { return rows[0] }",
			newRow, "get(Row{}).B", "%rerun", "first().B + rows[0].B")},
		"commands": {
			cells("%nothing\n%mode fast\n%save\n%load none.cells\n%time a\nx := 1", "%reset\nx"),
			"1 there is no command|2 the mode is|3 usage|4 cannot load|5 undefined: a|9 undefined: x"},
		"loaded": {cells("%load lib.cells\nhelper(1)"), "1 undefined: inLib|2 too many arguments"},
		"many":   {strings.Repeat("a\n", 12), strings.Repeat(`|\d+ undefined: a`, 12)[1:]},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := newHome(t)
			h.writeAll(t, map[string]string{"a.cells": c.script, "lib.cells": "func helper() { inLib() }"})
			status, stderr := 0, ""
			for want := range strings.FieldsFuncSeq(c.errors, func(r rune) bool { return r == '|' }) {
				line, message, _ := strings.Cut(want, " ")
				status = 1
				stderr += `\w+.cells:` + line + `:\d+: ` + regexp.QuoteMeta(message) + `[^\n]*\n(\t[^\n]*\n)*`
			}
			expectRun(t, h.command(t, "-check", "a.cells"), status, "", stderr)
		})
	}
}

func TestCheckLeavesNoFileUnchecked(t *testing.T) {
	expectRun(t, newHome(t).command(t, "-check", "a.cells", "b.cells"), 2, "", ".*one FILE at a time.*")
}
