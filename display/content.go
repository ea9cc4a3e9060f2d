package display

import (
	"github.com/renoir-go/renoir/display/internal/describe"
	"github.com/renoir-go/renoir/display/internal/item"
	"github.com/renoir-go/renoir/display/internal/source"
	"github.com/renoir-go/renoir/internal/view"
)

// Content is something to look at. It appears when it is a cell's last
// expression, or is passed to [Show].
//
//	display.Show(display.Markdown("## Results"), display.Describe(rows))
type Content struct {
	shown view.Item
}

func (c *Content) item() view.Item {
	if c.shown == nil {
		return item.Plain("")
	}
	return c.shown
}

// String returns the content as plain text.
//
//	os.WriteFile("summary.txt", []byte(display.Describe(rows).String()), 0o644)
func (c *Content) String() string { return c.item().Text(view.Style{}) }

// HTML returns content that a notebook renders as HTML, unescaped. A terminal shows its source.
//
//	display.HTML("<b>done</b>")
func HTML(s string) *Content { return &Content{rawHTML{item.Plain(s)}} }

type rawHTML struct{ item.Plain }

func (h rawHTML) HTML() string { return string(h.Plain) }

// Markdown returns content that a notebook renders as Markdown. A terminal shows its source.
//
//	display.Markdown("The loss is $\\sum (y - wx)^2$.")
func Markdown(s string) *Content { return &Content{markdown{item.Plain(s)}} }

type markdown struct{ item.Plain }

func (m markdown) Markdown() string { return string(m.Plain) }

// Describe reads all of a stream, keyed stream, slice, map or loop, and returns a table of
// its fields: how many values each has and lacks, and their minimum, mean, maximum,
// standard deviation and quartiles, or the commonest ones.
//
//	display.Describe(renoir.CSV("penguins.csv", map[string]string{}))
func Describe(data any) *Content {
	tables, err := describe.Of(open("Describe", data))
	must(err)
	return &Content{tables}
}

func open(function string, data any) *source.Source {
	src, err := source.Of(data)
	if err != nil {
		refuse(function, err)
	}
	return src
}
