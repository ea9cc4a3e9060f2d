package editor

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/renoir-go/renoir/cmd/renoir-repl/internal/console"
	"github.com/renoir-go/renoir/cmd/renoir-repl/internal/termtest"
	"github.com/renoir-go/renoir/internal/view"
	"github.com/renoir-go/renoir/interp"
)

const (
	up, down, right, left = "\x1b[A", "\x1b[B", "\x1b[C", "\x1b[D"
	home, del, backspace  = "\x1b[H", "\x1b[3~", "\x7f"
	ctrlC, ctrlD, ctrlR   = "\x03", "\x04", "\x12"
	altEnter              = "\x1b\r"
)

// words is a language with a fixed vocabulary.
type words []string

func (w words) Complete(text string, cursor int) interp.Completion {
	found := interp.Completion{Start: strings.LastIndexAny(text[:cursor], " .(\n\t") + 1, End: cursor}
	for _, word := range w {
		if strings.HasPrefix(word, text[found.Start:cursor]) {
			found.Candidates = append(found.Candidates, interp.Candidate{Text: word, Detail: "about " + word})
		}
	}
	return found
}

func (words) Inspect(string, int) string { return "help" }

var vocabulary = words{"Filter", "FilterMap", "Fold", "Map", "W" + strings.Repeat("i", 100) + "de", "Window"}

// A keyboard delivers each of its strings by one read, and calls look before the last.
type keyboard struct {
	reads []string
	look  func()
}

func (k *keyboard) Read(p []byte) (int, error) {
	if len(k.reads) == 0 {
		return 0, io.EOF
	}
	if len(k.reads) == 1 && k.look != nil {
		k.look()
	}
	n := copy(p, k.reads[0])
	k.reads[0] = k.reads[0][n:]
	if k.reads[0] == "" {
		k.reads = k.reads[1:]
	}
	return n, nil
}

func newEditor(t *testing.T, terminal *termtest.Terminal, keys *keyboard) *Editor {
	nothing := func() error { return nil }
	e, err := New(Keyboard{
		Keys: keys, Ready: func(time.Duration) bool { return false },
		Raw: nothing, Cooked: nothing, Suspend: func() {}, OnResize: func(func()) {},
	}, console.New(terminal, terminal.Size, true))
	if err != nil {
		t.Fatal(err)
	}
	return e
}

func past() []string {
	return []string{"alpha := 1", "if a {\n\tBeta()\n}", "gamma", "alpha := 2", "gamma"}
}

func paste(text string) string { return pasteStart + text + pasteEnd }

func TestKeysMakeCells(t *testing.T) {
	for name, c := range map[string]struct {
		reads []string
		want  string
	}{
		"indentation":          {[]string{"if a {", "\r", "b", "\r", "}", "\r"}, "if a {\n\tb\n}"},
		"own indentation":      {[]string{"if a {\r", "  b\r", "}\r"}, "if a {\n  b\n}"},
		"edit an earlier line": {[]string{"ab{", "\r", "}", up, "X", "\r"}, "aXb{\n}"},
		"join lines":           {[]string{"a", altEnter, "b", home, backspace, "\r"}, "ab"},
		"arrows cross lines":   {[]string{"a", altEnter, left, "b", right, "c", "\r"}, "ab\nc"},
		"delete on nothing":    {[]string{del, "\x00", "\x1b[99;9~", "x", "\r"}, "x"},
		"kill and yank":        {[]string{"one two", "\x17", home, "\x19", "\r"}, "twoone "},
		"word motion":          {[]string{"one two", "\x1b[1;5D", "X", "\r"}, "one Xtwo"},
		"cut the first word":   {[]string{"one two", home, right, right, "\x17", "\r"}, "e two"},
		"cut the next word":    {[]string{"one.two(3)", home, "\x1bd", "\r"}, ".two(3)"},
		"cut the last word":    {[]string{"one, two", home, "\x1bf", "\x1bd", home, "\x19", "\r"}, ", twoone"},
		"cut within the line":  {[]string{"one", altEnter, "  ", "\x17", "x", "\r"}, "one\nx"},
		"cut to either end": {
			[]string{"abcd", left, "\x0b", left, "\x15", "\x0b", "\x0b", "\x19", "\x19", "\r"}, "cc",
		},
		"undo a cut": {[]string{"one two", "\x17", "\x1f", "\r"}, "one two"},
		"words beyond ASCII": {
			[]string{"größe cafe\u0301s 世界", "\x17", "\x1b\x7f", home, "\x1bf", "X", "\r"}, "größeX ",
		},
		"back beyond ASCII":      {[]string{"a.größe", "\x1bb", "X", "\x1bd", "\r"}, "a.X"},
		"undo":                   {[]string{"keep", paste("drop"), "\x1f", "\r"}, "keep"},
		"character in two reads": {[]string{"\xe4\xb8", "\x96", "\r"}, "世"},
		"marked paste":           {[]string{paste("a\r\tb\t\"\r\nc\r"), "\r"}, "a\n\tb\t\"\nc\n"},
		"paste in pieces":        {[]string{pasteStart + "a\t", "b\x1b[20", "1~", "\r"}, "a\tb"},
		"unmarked paste":         {[]string{"if a {\r\n\tF\tb\r\n}\r\n"}, "if a {\n\tF\tb\n}"},
		"unmarked line by line":  {[]string{"{\r", "\t\tF\tint\r", "}\r"}, "{\n\t\tF\tint\n}"},
		"unmarked program": {
			[]string{"package main\rfunc a() {}\rfunc b() {}\r"}, "package main\nfunc a() {}\nfunc b() {}",
		},
		"history is whole cells":  {[]string{up, up, up, up, down, "\r"}, "if a {\n\tBeta()\n}"},
		"history by prefix":       {[]string{"al", up, up, "\r"}, "alpha := 1"},
		"history keeps the draft": {[]string{"al", up, down, "\r"}, "al"},
		"edit a recalled cell":    {[]string{"if", up, left, up, "//", "\r"}, "if a {\n//\tBeta()\n}"},
		"search":                  {[]string{ctrlR, "b", "e", "\r"}, "if a {\n\tBeta()\n}"},
		"search further":          {[]string{ctrlR, "alpha", ctrlR, "\x05", "0", "\r"}, "alpha := 10"},
		"search called off":       {[]string{"x", ctrlR, "alpha", ctrlC, "\r"}, "x"},
		"one completion":          {[]string{"s.M\t()", "\r"}, "s.Map()"},
		"common prefix":           {[]string{"Fi", "\t", "\r"}, "Filter"},
		"choose from the menu":    {[]string{"F", "\t", "\t", "\t", "\r", "()", "\r"}, "FilterMap()"},
		"menu called off":         {[]string{"F", "\t", "\t", "\x1b", "\r"}, "F"},
		"tab indents":             {[]string{"{", "\r", "\t", "a}", "\r"}, "{\n\t\ta}"},
	} {
		t.Run(name, func(t *testing.T) {
			keys := &keyboard{reads: append(c.reads, "for the cell")}
			got, err := newEditor(t, termtest.New(40, 10), keys).ReadCell("> ", vocabulary, past)
			if got != c.want || err != nil {
				t.Errorf("got %q, %v; want %q", got, err, c.want)
			}
			if len(keys.reads) != 1 {
				t.Errorf("the editor left %q unread", keys.reads)
			}
		})
	}
}

func TestEndings(t *testing.T) {
	e := newEditor(t, termtest.New(40, 10),
		&keyboard{reads: []string{"{\r", ctrlC, "ab", left, ctrlD, "\r1\r2\r", ctrlD, "half"}})
	for _, want := range []struct {
		text string
		err  error
	}{{"{\n\t", ErrCancelled}, {"a", nil}, {"1", nil}, {"2", nil}, {"", io.EOF}, {"", io.EOF}} {
		if text, err := e.ReadCell("> ", vocabulary, past); text != want.text || !errors.Is(err, want.err) {
			t.Fatalf("got %q, %v; want %q, %v", text, err, want.text, want.err)
		}
	}
}

func TestDrawing(t *testing.T) {
	for name, c := range map[string]struct {
		reads []string
		want  string
	}{
		"wide characters": {[]string{"a世界世界世界世界世界", left}, "[1]> a世界世界世界世界世\n     ‸界"},
		"full row":        {[]string{strings.Repeat("x", 19)}, "[1]> " + strings.Repeat("x", 19) + "\n     ‸"},
		"tabs":            {[]string{paste("{\n\ta\tb"), left}, "[1]> {\n ...     a   ‸b"},
		"control":         {[]string{paste("a\x1b[31m")}, `[1]> a\x1b[31m‸`},
		"shrinks":         {[]string{paste("a\nb\nc"), "\x1f"}, "[1]> ‸"},
		"taller": {
			[]string{paste("1\n2\n3\n4\n5\n6\n7\n8"), "\x1b<"}, "[1]> ‸1\n ... 2\n ... 3\n ... 4\n ... 5\n ... 6",
		},
		"menu":           {[]string{"Fi\t\t"}, "[1]> Filter‸\n>Filter    about Filter\n FilterMap about Filter…"},
		"wide candidate": {[]string{"Wi\t"}, "[1]> Wi‸\n Wiiiiiiiiiiiiiiiiiiii…\n Window"},
		"search":         {[]string{ctrlR, "mm"}, "[1]> ga‸mma\nsearch history: mm"},
		"help":           {[]string{"f(\t"}, "[1]> f(‸\nhelp"},
	} {
		t.Run(name, func(t *testing.T) {
			terminal, seen := termtest.New(24, 6), make(chan struct{})
			e := newEditor(t, terminal, &keyboard{reads: append(c.reads, ctrlC), look: func() { <-seen }})
			go func() { _, _ = e.ReadCell("[1]> ", vocabulary, past) }()
			defer close(seen)
			terminal.Await(t, c.want)
			if got := terminal.Text(); got != c.want {
				t.Errorf("there is more on the screen:\n%s", got)
			}
		})
	}
}

// Whatever is pressed, on however small a terminal, nothing panics and the text stays valid.
func TestRandomKeys(t *testing.T) {
	keys := []string{up, down, left, right, home, del, backspace, altEnter,
		"\t", "\x1b[Z", "\x1b", "\x1bb", "\x1bf", "\x1bd", "\x1b\x7f",
		"{", "}", "F", "W", "a", " ", "(", "世", "e\u0301", "👩‍👩‍👧", "\xff", "\ufdd0", paste("x\n\ty\x07")}
	for control := range 32 {
		keys = append(keys, string(rune(control)))
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 15 {
		k := &keyboard{}
		for range 300 {
			k.reads = append(k.reads, keys[random.IntN(len(keys))])
		}
		e := newEditor(t, termtest.New(2+random.IntN(30), 1+random.IntN(8)), k)
		for len(k.reads) > 0 {
			if text, _ := e.ReadCell("[1]> ", vocabulary, past); !utf8.ValidString(text) {
				t.Fatalf("got %q", text)
			}
		}
	}
}

type frames int

func (f frames) Text(view.Style) string { return fmt.Sprint("frame ", int(f)) }
func (frames) HTML() string             { return "" }
func (frames) Len() int                 { return 5 }
func (frames) Frame(i int) view.Item    { return frames(i) }

func TestStepper(t *testing.T) {
	terminal := termtest.New(60, 10)
	keys := &keyboard{reads: []string{left, right, down, left, "q", "q\r"}}
	e := newEditor(t, terminal, keys)
	if !e.Step(frames(0)) || terminal.Text() != "frame 3\n‸" || len(keys.reads) != 1 {
		t.Fatalf("with %q unread, the terminal shows\n%s", keys.reads, terminal.Text())
	}
	if text, _ := e.ReadCell("> ", vocabulary, past); text != "q" {
		t.Errorf("the next cell is %q", text)
	}
}

func TestSyntaxColours(t *testing.T) {
	letters := map[console.Colour]string{
		console.Plain:   ".",
		console.Magenta: "k",
		console.Faint:   "c",
		console.Green:   "s",
		console.Cyan:    "b",
		console.Yellow:  "n",
	}
	for text, want := range map[string]string{
		`if len(x.len) > 12 { "if" } // if`: "kk.bbb..........nn...ssss...ccccc",
		"%load 'for\nfor `a\n%b":            "nnnnn......kkk.sssss",
		"%time go":                          "nnnnn.kk",
	} {
		got := ""
		for _, colour := range syntaxColours(text) {
			got += letters[colour]
		}
		if got != want {
			t.Errorf("%q\ngot  %s\nwant %s", text, got, want)
		}
	}
}
