package output

import (
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"html"
	"image/png"
	"strings"

	"github.com/renoir-go/renoir/internal/common/english"
)

// A cell's budget for displays. Of those beyond it, only the last is shown.
const (
	maxDisplays     = 500
	maxDisplaysSize = 32 << 20
	maxDisplaySize  = 16 << 20
)

// Action is what an Event does to the Area.
type Action int

const (
	// Show adds a display.
	Show Action = iota
	// Result adds the value of the cell's last expression.
	Result
	// Draw adds a live display, or redraws it.
	Draw
	// Finish draws a live display for the last time.
	Finish
	// Remove erases a live display.
	Remove
)

// An Event is one change to the displays.
type Event struct {
	Action Action
	Live   int // which live display, for Draw, Finish and Remove
	Data   Data
}

// Note is the display of a remark. Standard error would look like a failure.
func Note(message string) Data {
	// The classes keep MathJax from reading dollar signs as formulas.
	const start = `<div class="tex2jax_ignore mathjax_ignore" style="opacity:0.7;font-size:0.9em;font-style:italic">`
	text := "note: " + message
	return Data{"text/plain": text, "text/html": start + html.EscapeString(text) + "</div>"}
}

func plain(text string) Data { return Data{"text/plain": text} }

func (d Data) size() int {
	n := 0
	for _, text := range d {
		n += len(text)
	}
	return n
}

type displayContent struct {
	ExecutionCount *int      `json:"execution_count,omitempty"`
	Data           Data      `json:"data"`
	Metadata       metadata  `json:"metadata"`
	Transient      transient `json:"transient,omitzero"`
}

type metadata struct {
	PNG imageSize `json:"image/png,omitzero"`
}

// imageSize leaves out the height, so that a picture keeps its shape on a narrow page.
type imageSize struct {
	Width int `json:"width"`
}

// content asks for a PNG to be shown at half its size, since it is drawn for dense screens.
func (d Data) content() displayContent {
	content := displayContent{Data: d}
	header, err := png.DecodeConfig(base64.NewDecoder(base64.StdEncoding, strings.NewReader(d["image/png"])))
	if err == nil {
		content.Metadata.PNG.Width = (header.Width + 1) / 2
	}
	return content
}

type transient struct {
	DisplayID string `json:"display_id"`
}

// displays is one cell's use of its budget.
type displays struct {
	count, size int
	leftOut     int
	last        *Event // the latest one beyond the budget
	// bottom is the live display with nothing after it, if there is one. Jupyter
	// cannot delete a display, so once it is vacant the next one takes its place.
	bottom string
	vacant bool
}

func (d *displays) admit(data Data) bool {
	if d.last != nil || d.count >= maxDisplays || d.size+data.size() > maxDisplaysSize {
		return false
	}
	d.count++
	d.size += data.size()
	return true
}

// Apply makes a change, after all the text that was printed before it.
func (a *Area) Apply(e Event) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if size := e.Data.size(); size > maxDisplaySize {
		e.Data = plain(fmt.Sprintf("[… a display of %s left out: the limit is %d MiB …]",
			english.Plural(size, "byte"), maxDisplaySize>>20))
	}
	if e.Action == Result {
		a.result = e.Data
	}
	id, known := a.live[e.Live]
	if e.Action == Finish || e.Action == Remove {
		delete(a.live, e.Live)
	}
	switch {
	case e.Action == Show || e.Action == Result:
		a.show(e)
	case id != "" && e.Action == Remove:
		a.erase(id)
	case id != "" && e.Action == Finish && a.echoing && !a.muted:
		a.settleText()
		a.erase(a.open(plain(e.Data["text/plain"])))
		a.redraw(id, e.Data)
	case id != "":
		a.redraw(id, e.Data)
	case e.Action == Finish:
		a.show(e)
	case e.Action == Draw && !known:
		a.live[e.Live] = a.startLive(e.Data)
	}
}

// ForgetLive leaves the live displays as they are, and frees their numbers.
func (a *Area) ForgetLive() {
	a.mu.Lock()
	defer a.mu.Unlock()
	clear(a.live)
}

func (a *Area) show(e Event) {
	switch {
	case a.muted:
	case a.displays.admit(e.Data):
		a.settleText()
		a.sendDisplay(e)
	default:
		if a.displays.last != nil {
			a.displays.leftOut++
		}
		a.displays.last = &e
	}
}

func (a *Area) sendDisplay(e Event) {
	a.displays.bottom = ""
	content := e.Data.content()
	if e.Action == Result {
		content.ExecutionCount = new(a.count)
		a.send("execute_result", content)
		return
	}
	a.send("display_data", content)
}

func (a *Area) settleDisplays() {
	d := &a.displays
	if d.leftOut > 0 {
		a.sendDisplay(Event{Data: plain(fmt.Sprintf("[… %s left out …]", english.Plural(d.leftOut, "display")))})
	}
	if d.last != nil {
		a.sendDisplay(*d.last)
	}
	d.leftOut, d.last = 0, nil
}

// startLive returns the new display's id, or "" if it is not shown.
func (a *Area) startLive(data Data) string {
	if a.muted {
		return ""
	}
	a.sendPending()
	if id := a.displays.bottom; id != "" && a.displays.vacant {
		a.displays.vacant = false
		a.redraw(id, data)
		return id
	}
	if !a.displays.admit(data) {
		return ""
	}
	a.settleText()
	return a.open(data)
}

func (a *Area) open(data Data) (id string) {
	id = rand.Text()
	a.displays.bottom, a.displays.vacant = id, false
	a.send("display_data", displayContent{Data: data, Transient: transient{id}})
	return id
}

func (a *Area) redraw(id string, data Data) {
	content := data.content()
	content.Transient.DisplayID = id
	a.send("update_display_data", content)
}

func (a *Area) erase(id string) {
	a.redraw(id, plain(""))
	if id == a.displays.bottom {
		a.displays.vacant = true
	}
}
