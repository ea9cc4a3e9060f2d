package output

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

// page keeps what a notebook would show.
type page struct {
	mu       sync.Mutex
	outputs  []string
	places   map[string]int
	messages int
}

func newPage() (*Area, *page) {
	a, p := NewArea(), &page{places: map[string]int{}}
	a.Begin(1, p.publish)
	return a, p
}

func (p *page) publish(msgType string, content any) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.messages++
	switch c := content.(type) {
	case streamContent:
		p.outputs = append(p.outputs, c.Text)
	case displayContent:
		if msgType == "update_display_data" {
			p.outputs[p.places[c.Transient.DisplayID]] = c.Data["text/plain"]
			return
		}
		p.places[c.Transient.DisplayID] = len(p.outputs)
		p.outputs = append(p.outputs, c.Data["text/plain"])
	}
}

func (p *page) expectEnd(t *testing.T, want string) {
	t.Helper()
	p.mu.Lock()
	defer p.mu.Unlock()
	if got := strings.Join(p.outputs, ""); !strings.HasSuffix(got, want) {
		t.Errorf("the page ends in\n%s\nwant\n%s", got[max(0, len(got)-len(want)-40):], want)
	}
}

func lines(from, to int) string {
	var text strings.Builder
	for i := from; i < to; i++ {
		fmt.Fprintf(&text, "%07d\n", i)
	}
	return text.String()
}

func TestMillionLinesKeepTheirHeadAndTail(t *testing.T) {
	a, p := newPage()
	for text := []byte(lines(0, 1_000_000)); len(text) > 0; {
		n := min(len(text), 4099)
		a.Print(Stdout, text[:n])
		text = text[n:]
		if held := len(a.streams[Stdout].overflow.tail); held > tailSize {
			t.Fatalf("%d bytes are held", held)
		}
	}
	a.Apply(Event{Action: Result, Data: plain("result")})
	a.Print(Stderr, []byte(" and a warning"))
	a.End()
	p.expectEnd(t, lines(0, 10_000)+"[… 989,990 lines (7,919,920 bytes) left out …]\n"+lines(999_990, 1_000_000)+"result and a warning")
}

func TestTextJustOverTheHeadIsWhole(t *testing.T) {
	a, p := newPage()
	a.Print(Stdout, []byte(lines(0, headLines+tailLines)))
	a.End()
	p.expectEnd(t, lines(0, headLines+tailLines))
}

func TestLongLineIsCutBetweenCharacters(t *testing.T) {
	a, p := newPage()
	a.Print(Stdout, []byte(strings.Repeat("€", 1_000_000)))
	a.End()
	p.expectEnd(t, strings.Repeat("€", 133_333)+"\n[… 2,598,999 bytes left out …]\n"+strings.Repeat("€", 334))
}

func TestCharacterSplitAcrossWritesIsSentWhole(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a, p := newPage()
		a.Print(Stdout, []byte("a\xe2\x82"))
		time.Sleep(time.Second)
		p.expectEnd(t, "a")
		a.Print(Stdout, []byte("\xac\xe2"))
		a.End()
		p.expectEnd(t, "a€\xe2")
	})
}

func TestTailIsShownWhileTheCellRuns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a, p := newPage()
		a.Print(Stdout, []byte(lines(0, 20_000)))
		time.Sleep(time.Second)
		a.Print(Stdout, []byte(lines(20_000, 20_005)))
		time.Sleep(time.Second)
		want := lines(9_999, 10_000) + "[… 9,995 lines (79,960 bytes) left out …]\n" + lines(19_995, 20_005)
		p.expectEnd(t, want)
		a.End()
		p.expectEnd(t, want)
	})
}

func TestAlternatingStreamsStayUnderTheServersRate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a, p := newPage()
		for i := range 10_000 {
			a.Print(Stream(i%2), []byte("x\n"))
			time.Sleep(100 * time.Microsecond)
		}
		a.End()
		p.expectEnd(t, strings.Repeat("x\n", 10_000))
		if p.messages > 200 {
			t.Errorf("%d messages in a second", p.messages)
		}
	})
}

func TestDisplaysBeyondTheBudgetAreCountedAndTheLastIsShown(t *testing.T) {
	a, p := newPage()
	for i := range 100_000 {
		a.Apply(Event{Action: Show, Data: plain(fmt.Sprint(" ", i))})
	}
	a.Apply(Event{Action: Draw, Live: 1, Data: plain("running")})
	a.Apply(Event{Action: Finish, Live: 1, Data: plain("done")})
	a.End()
	p.expectEnd(t, " 498 499[… 99,500 displays left out …]done")

	a.Begin(2, p.publish)
	a.Apply(Event{Action: Show, Data: plain(strings.Repeat("x", maxDisplaySize+1))})
	p.expectEnd(t, "[… a display of 16,777,217 bytes left out: the limit is 16 MiB …]")
}

func TestErasedDisplayIsReusedOnlyAtTheBottom(t *testing.T) {
	a, p := newPage()
	for live := range 3 {
		a.Apply(Event{Action: Draw, Live: live, Data: plain("50%")})
		a.Apply(Event{Action: Remove, Live: live})
	}
	a.Print(Stdout, []byte("text"))
	a.Apply(Event{Action: Draw, Live: 3, Data: plain("round 1")})
	a.End()
	if got := fmt.Sprintf("%q", p.outputs); got != `["" "text" "round 1"]` {
		t.Errorf("the outputs are %s", got)
	}
}

func TestNoteStaysText(t *testing.T) {
	if html := Note("<b>&")["text/html"]; !strings.Contains(html, "note: &lt;b&gt;&amp;<") {
		t.Errorf("got %s", html)
	}
}

func TestFinalFrameReachesAConsoleAndShowsOnceInANotebook(t *testing.T) {
	a, notebook := newPage()
	var console []string
	a.Begin(1, func(msgType string, content any) {
		notebook.publish(msgType, content)
		if msgType == "display_data" {
			console = append(console, content.(displayContent).Data["text/plain"])
		}
	})
	a.EchoFinalFrames()
	for live := range 2 {
		a.Apply(Event{Action: Draw, Live: live, Data: plain("first;")})
		a.Apply(Event{Action: Draw, Live: live, Data: plain("second;")})
		a.Apply(Event{Action: Finish, Live: live, Data: plain(fmt.Sprint("last ", live, ";"))})
	}
	a.End()
	if got := strings.Join(console, ""); got != "first;last 0;last 1;" {
		t.Errorf("the console shows %s", got)
	}
	if got := strings.Join(notebook.outputs, ""); got != "last 0;last 1;" {
		t.Errorf("the notebook shows %s", got)
	}
}
