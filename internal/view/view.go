// Package view is the contract between what is shown and the front end that
// shows it. Package display makes Items; a terminal or a notebook provides the
// Output that they go to.
package view

import (
	"encoding/base64"
	"io"
)

// Style describes the place where text is drawn.
type Style struct {
	// Width is the number of columns. Tables and charts fit in it, while plain
	// values and users' own text are left for the terminal to wrap. Zero stands
	// for a file or a notebook, where tables may be wide.
	Width int
	// Colour allows ANSI escape sequences.
	Colour bool
}

// An Item is one thing to show. It never changes, so it may be rendered at any
// time, on any goroutine, any number of times.
type Item interface {
	// Text renders the item as lines, without a final newline. It holds no
	// control character but newlines, tabs and, if the style allows, colours.
	Text(Style) string
	// HTML renders the item as a fragment that needs no network. It is empty if the text says it best.
	// Unless it holds a Picture, it has only tags that Jupyter's export to HTML lets through, and reads
	// well without their attributes.
	HTML() string
}

// Markdown is an Item that a notebook should render from its Markdown source.
type Markdown interface {
	Item
	Markdown() string
}

// A Stepper is an Item made of frames. An interactive terminal lets the user
// step through them; elsewhere it is shown like any other Item.
type Stepper interface {
	Item
	// Len is the number of frames, at least one.
	Len() int
	// Frame returns frame i, counted from 0, with its caption.
	Frame(i int) Item
}

// A Picture is an Item that a notebook keeps as an image, since an export drops the images inside HTML.
type Picture interface {
	Item
	// Images renders the item by media type. A PNG has two pixels for each of the page's.
	Images() map[string][]byte
}

// A Composite is an Item that a notebook keeps as several outputs, so that its Pictures stand alone.
type Composite interface {
	Item
	// Parts returns at least one item. They are not split further.
	Parts() []Item
}

// Outputs returns what a notebook keeps of an item: at least one output, each with its renderings by media type.
func Outputs(item Item) []map[string]string {
	parts := []Item{item}
	if composite, ok := item.(Composite); ok {
		parts = composite.Parts()
	}
	outputs := make([]map[string]string, len(parts))
	for i, part := range parts {
		picture, ok := part.(Picture)
		if !ok {
			outputs[i] = MIME(part)
			continue
		}
		outputs[i] = map[string]string{"text/plain": part.Text(Style{})}
		for mediaType, image := range picture.Images() {
			if mediaType == "image/svg+xml" {
				outputs[i][mediaType] = string(image)
			} else {
				outputs[i][mediaType] = base64.StdEncoding.EncodeToString(image)
			}
		}
	}
	return outputs
}

// MIME returns an item's renderings as one output, which is quick to make and to redraw. It always holds text/plain.
func MIME(item Item) map[string]string {
	data := map[string]string{"text/plain": item.Text(Style{})}
	if html := item.HTML(); html != "" {
		data["text/html"] = html
	}
	if m, ok := item.(Markdown); ok {
		data["text/markdown"] = m.Markdown()
	}
	return data
}

// Output is where a session's results go. Its methods, and those of its Live
// items, may be called from any goroutine.
type Output interface {
	// Show adds a result. In a script it goes to standard output.
	Show(Item)
	// Note adds a one-line remark, given without prefix or newline. In a script
	// it goes to standard error.
	Note(message string)
	// Live starts showing work in progress. Several may be open at once.
	Live(Item) Live
	// Prints receives what jobs' closures print, in whole lines.
	Prints() io.Writer
}

// A ResultOutput tells the value of a cell's last expression from what the cell
// shows on its way, as Jupyter does.
type ResultOutput interface {
	Output
	// Result is Show for the last expression.
	Result(Item)
}

// An AnchoredOutput keeps a live item under the cell that opened it, also while later cells run.
type AnchoredOutput interface {
	Output
	Anchored()
}

// A PeerOutput can show which peer has printed a line.
type PeerOutput interface {
	Output
	// PrintedOn takes the place of Prints for whole lines from a peer.
	PrintedOn(peer string, lines []byte)
}

// Live is an item that is redrawn in place. It ends with exactly one call of
// Finish, Keep or Remove. Only Finish makes it a result: an Output that cannot
// redraw ignores all the rest.
type Live interface {
	// Update replaces the item. Callers keep to ten updates a second.
	Update(Item)
	// Finish replaces the item with a result, as if given to Show.
	Finish(Item)
	// Keep replaces the item with a last one, which stays where the live item
	// was drawn but is not a result.
	Keep(Item)
	// Remove erases the item.
	Remove()
}
