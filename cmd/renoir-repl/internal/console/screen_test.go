package console

import (
	"fmt"
	"io"
	"os"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/renoir-go/renoir/cmd/renoir-repl/internal/termtest"
	"github.com/renoir-go/renoir/internal/printpipe"
	"github.com/renoir-go/renoir/internal/view"
)

type text string

func (t text) Text(view.Style) string { return string(t) }
func (text) HTML() string             { return "" }

// newOutput reads prints a byte at a time, which splits every mark.
func newOutput(t *testing.T, width, height int) (*Output, *termtest.Terminal) {
	terminal := termtest.New(width, height)
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { w.Close(); r.Close() })
	s := New(terminal, terminal.Size, true)
	return &Output{Screen: s, Stdout: w, Diverted: printpipe.Start(s, iotest.OneByteReader(r), w)}, terminal
}

func expect(t *testing.T, o *Output, terminal *termtest.Terminal, want string) {
	t.Helper()
	o.Flush()
	if got := terminal.Text(); got != want {
		t.Fatalf("the terminal shows\n%s\nwant\n%s", got, want)
	}
}

func TestResultsKeepTheirPlaceAmongPrints(t *testing.T) {
	o, terminal := newOutput(t, 20, 5)
	var want strings.Builder
	for i := range 50 {
		fmt.Fprint(o.Prints(), "print\x00", i)
		o.Show(text("result"))
		fmt.Fprintf(&want, "print%d\nresult\n", i)
	}
	expect(t, o, terminal, want.String()+"‸")
}

func TestPrintsGoAboveLiveItems(t *testing.T) {
	o, terminal := newOutput(t, 20, 10)
	rounds, progress := o.Live(text("round 1")), o.Live(text("10%"))
	fmt.Fprint(o.Prints(), "whole\nha")
	rounds.Update(text("round 1\nround 2"))
	expect(t, o, terminal, "whole\nha\nround 1\nround 2\n10%\n‸")
	fmt.Fprint(o.Prints(), "lf\n")
	o.Note("compiling")
	progress.Remove()
	expect(t, o, terminal, "whole\nhalf\nnote: compiling\nround 1\nround 2\n‸")
	rounds.Finish(text("2 rounds"))
	o.Live(text("working")).Keep(text("stopped"))
	expect(t, o, terminal, "whole\nhalf\nnote: compiling\n2 rounds\nstopped\n‸")
}

func TestLiveItemsNeverScrollOrWrap(t *testing.T) {
	o, terminal := newOutput(t, 6, 3)
	live := o.Live(text("1\n2\n3\n4\n5"))
	live.Update(text("2\n3\n4\n5\n6"))
	expect(t, o, terminal, "5\n6\n‸")
	live.Remove()
	expect(t, o, terminal, "‸")
}

func TestPrintsGoAboveThePanel(t *testing.T) {
	o, terminal := newOutput(t, 20, 10)
	fmt.Fprint(o.Prints(), "no newline")
	o.Flush()
	o.Screen.SetPanel(Panel{Rows: []string{"> ab", "menu"}, Column: 3})
	fmt.Fprintln(o.Prints(), "from a goroutine")
	expect(t, o, terminal, "no newline\nfrom a goroutine\n> a‸b\nmenu")
}

func TestRemarksFitTheScreen(t *testing.T) {
	const code = "\tfirst(second(third(fourth(fifth))))\n\t"
	for remark, want := range map[string]string{
		"a message that is wider than the screen":      "a message that is\nwider than the\nscreen",
		"short\n\tf(x)\n\t  ^\ncalled from cell 1":     "short\n    f(x)\n      ^\ncalled from cell 1",
		"start\n" + code + "^":                         "start\n    first(second(th…\n    ^",
		"middle\n" + code + "             ^":           "middle\n    …second(third(f…\n            ^",
		"end\n" + code + strings.Repeat(" ", 35) + "^": "end\n    …urth(fifth))))\n" + strings.Repeat(" ", 19) + "^",
	} {
		terminal := termtest.New(20, 10)
		o := &Output{Screen: New(terminal, terminal.Size, false)}
		o.Remark(Red, remark)
		expect(t, o, terminal, want+"\n‸")
	}
}

func TestResultsGoToARedirectedStdout(t *testing.T) {
	terminal, stdout := termtest.New(20, 10), new(strings.Builder)
	o := &Output{Screen: New(terminal, terminal.Size, false), Stdout: stdout}
	o.Live(text("round 1")).Finish(text("table"))
	o.Live(text("round 1")).Keep(text("kept"))
	_, _ = io.WriteString(o.Prints(), "print\n")
	expect(t, o, terminal, "kept\n‸")
	if stdout.String() != "table\nprint\n" {
		t.Errorf("stdout has %q", stdout)
	}
}
