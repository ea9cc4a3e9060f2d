package display_test

import (
	"encoding/base64"
	"encoding/xml"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/renoir-go/renoir/display"
	"github.com/renoir-go/renoir/display/internal/item"
	"github.com/renoir-go/renoir/display/internal/text"
	"github.com/renoir-go/renoir/display/present"
	"github.com/renoir-go/renoir/internal/view"
)

var update = flag.Bool("update", false, "rewrite the golden files")

// An event is one call that a front end received.
type event struct {
	call string
	item view.Item
	at   time.Time
}

// A recorder is the front end of a test.
type recorder struct {
	mu     sync.Mutex
	events []event
	prints strings.Builder
}

func record(t testing.TB) *recorder {
	r := &recorder{}
	present.SetOutput(r)
	t.Cleanup(func() { present.SetOutput(nil) })
	return r
}

func (r *recorder) add(call string, item view.Item) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.events = append(r.events, event{call, item, time.Now()})
}

func (r *recorder) Show(item view.Item)           { r.add("show", item) }
func (r *recorder) Result(item view.Item)         { r.add("result", item) }
func (r *recorder) Note(message string)           { r.add("note", item.Plain(message)) }
func (r *recorder) Live(item view.Item) view.Live { r.add("live", item); return r }
func (r *recorder) Prints() io.Writer             { return &r.prints }
func (r *recorder) Update(item view.Item)         { r.add("update", item) }
func (r *recorder) Finish(item view.Item)         { r.add("finish", item) }
func (r *recorder) Keep(item view.Item)           { r.add("keep", item) }
func (r *recorder) Remove()                       { r.add("remove", nil) }

func (r *recorder) all() []event {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.events)
}

// calls lists what was called, with each run of one call as one word.
func (r *recorder) calls() string {
	var calls []string
	for _, e := range r.all() {
		calls = append(calls, e.call)
	}
	return strings.Join(slices.Compact(calls), " ")
}

func (r *recorder) last() view.Item {
	events := r.all()
	return events[len(events)-1].item
}

// shown returns the item that Show makes of a value.
func shown(t testing.TB, v any) view.Item {
	t.Helper()
	r := record(t)
	display.Show(v)
	return r.last()
}

func plain(item view.Item) string { return item.Text(view.Style{}) }

func contains(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("no %q in:\n%s", part, text.Prefix(got, 4000))
		}
	}
}

// failure returns the message with which f ends the cell.
func failure(f func()) (message string) {
	defer func() {
		if err, ok := recover().(error); ok {
			message = err.Error()
		}
	}()
	f()
	return "no failure"
}

// A transcript collects items as an 80-column terminal shows them, and is
// compared with testdata/NAME.golden when the test ends.
type transcript struct {
	t    *testing.T
	text strings.Builder
}

func newTranscript(t *testing.T, name string) *transcript {
	tr := &transcript{t: t}
	t.Cleanup(func() {
		path, got := filepath.Join("testdata", name+".golden"), tr.text.String()
		if *update {
			if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		want, err := os.ReadFile(path)
		if err != nil || strings.ReplaceAll(string(want), "\r\n", "\n") != got {
			t.Errorf("%s differs (%v); go test -update rewrites it. Got:\n%s", path, err, got)
		}
	})
	return tr
}

func (tr *transcript) show(title string, v any) { tr.add(title, shown(tr.t, v)) }

func (tr *transcript) add(title string, item view.Item) {
	tr.t.Helper()
	fmt.Fprintf(&tr.text, "-- %s --\n%s\n\n", title, item.Text(view.Style{Width: 80}))
	checkItem(tr.t, title, item)
}

var (
	colours = regexp.MustCompile("\x1b\\[[0-9;]+m")
	images  = regexp.MustCompile(`data:image/svg\+xml;base64,([^")]*)`)
)

// checkItem holds an item to what package view promises.
func checkItem(t *testing.T, title string, item view.Item) {
	t.Helper()
	html := item.HTML()
	for _, width := range []int{1, 2, 5, 12, 20, 33, 60, 80, 200} {
		for _, colour := range []bool{false, true} {
			s := item.Text(view.Style{Width: width, Colour: colour})
			if colour {
				s = colours.ReplaceAllString(s, "")
			}
			if text.EscapeLines(s) != s {
				t.Errorf("%s: control characters in %q", title, s)
			}
			for line := range strings.SplitSeq(s, "\n") {
				if html != "" && text.Width(line) > width {
					t.Errorf("%s: wider than %d: %q", title, width, line)
					break
				}
			}
		}
	}
	checkExport(t, title, item)
	for _, svg := range pictures(t, html) {
		checkSVG(t, title, svg)
	}
}

var tags = regexp.MustCompile(`<(\w+)`)

// checkExport wants only the tags that Jupyter's export lets through, in all that a notebook keeps as HTML.
func checkExport(t *testing.T, title string, item view.Item) {
	t.Helper()
	parts := []view.Item{item}
	if composite, ok := item.(view.Composite); ok {
		parts = composite.Parts()
	}
	for _, part := range parts {
		if _, isPicture := part.(view.Picture); isPicture {
			continue
		}
		for _, tag := range tags.FindAllStringSubmatch(part.HTML(), -1) {
			if !slices.Contains([]string{"div", "span", "pre", "code", "b"}, tag[1]) {
				t.Fatalf("%s: an export would show <%s> as text", title, tag[1])
			}
		}
	}
}

func pictures(t *testing.T, html string) (svgs []string) {
	for _, match := range images.FindAllStringSubmatch(html, -1) {
		svg, err := base64.StdEncoding.DecodeString(match[1])
		if err != nil {
			t.Fatal(err)
		}
		svgs = append(svgs, string(svg))
	}
	return svgs
}

// checkSVG wants well-formed drawing elements, at finite places.
func checkSVG(t *testing.T, title, svg string) {
	t.Helper()
	for decoder := xml.NewDecoder(strings.NewReader(svg)); ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return
		} else if err != nil {
			t.Fatalf("%s: %v", title, err)
		}
		if start, ok := token.(xml.StartElement); ok {
			if !slices.Contains([]string{"svg", "g", "path", "text", "rect", "image"}, start.Name.Local) {
				t.Errorf("%s: the picture has an element %s", title, start.Name.Local)
			}
			for _, a := range start.Attr {
				if a.Name.Local != "href" && (strings.Contains(a.Value, "NaN") || strings.Contains(a.Value, "Inf")) {
					t.Errorf("%s: %s=%q", title, a.Name.Local, a.Value)
				}
			}
		}
	}
}

type point struct{ X, Y float64 }

type penguin struct {
	Species string
	Mass    *int
	Bill    point
	Seen    time.Time
}

func penguins(n int) []penguin {
	rows := make([]penguin, n)
	for i := range rows {
		kind := i % 3
		rows[i] = penguin{
			Species: []string{"Adelie", "Gentoo", "帝企鹅"}[kind],
			Bill:    point{float64(350+kind*60+i*7%40) / 10, float64(150+kind%2*30+i*11%25) / 10},
			Seen:    time.Date(2020, 1, 1+5*i, 0, 0, 0, 0, time.UTC),
		}
		if i%20 != 3 {
			rows[i].Mass = new(3000 + 700*kind + i*137%900)
		}
	}
	return rows
}
