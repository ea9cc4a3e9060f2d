// Package item has the small items that larger ones are put together from.
package item

import (
	"html"
	"slices"
	"strings"

	"github.com/renoir-go/renoir/display/internal/text"
	"github.com/renoir-go/renoir/internal/view"
)

// Plain is text that is shown as it is, but for its control characters.
type Plain string

func (p Plain) Text(view.Style) string { return text.EscapeLines(string(p)) }
func (Plain) HTML() string             { return "" }

// Caption is a remark about the item above it.
type Caption string

func (c Caption) Text(style view.Style) string { return paragraph(string(c), text.Faint, style) }
func (c Caption) HTML() string {
	return Block("opacity:0.7;font-size:12px;margin:2px 0 6px", Escape(string(c)))
}

// Heading names the item below it.
type Heading string

func (h Heading) Text(style view.Style) string { return paragraph(string(h), text.Bold, style) }
func (h Heading) HTML() string {
	return Block("margin:6px 0 2px", "<b>"+Escape(string(h))+"</b>")
}

func paragraph(s string, ink text.Ink, style view.Style) string {
	lines := view.Wrap(text.Escape(s), style.Width)
	for i, line := range lines {
		lines[i] = ink.Paint(line, style.Colour)
	}
	return strings.Join(lines, "\n")
}

// Space is an empty line between two items in text.
type Space struct{}

func (Space) Text(view.Style) string { return "" }
func (Space) HTML() string           { return "<div></div>" }

// Stack is items one above the other.
type Stack []view.Item

func (s Stack) Text(style view.Style) string {
	parts := make([]string, len(s))
	for i, it := range s {
		parts[i] = it.Text(style)
	}
	return strings.Join(parts, "\n")
}

func (s Stack) HTML() string {
	var b strings.Builder
	for _, it := range s {
		b.WriteString(HTML(it))
	}
	return b.String()
}

// Parts keeps together all that lies between two pictures.
func (s Stack) Parts() []view.Item {
	var parts []view.Item
	var between Stack
	flush := func() {
		if slices.ContainsFunc(between, isContent) {
			parts = append(parts, between[slices.IndexFunc(between, isContent):])
		}
		between = nil
	}
	for _, it := range s {
		inner := []view.Item{it}
		if composite, ok := it.(view.Composite); ok {
			inner = composite.Parts()
		}
		for _, part := range inner {
			if _, isPicture := part.(view.Picture); isPicture {
				flush()
				parts = append(parts, part)
			} else {
				between = append(between, part)
			}
		}
	}
	flush()
	if len(parts) == 0 {
		return []view.Item{s}
	}
	return parts
}

func isContent(it view.Item) bool {
	_, isSpace := it.(Space)
	return !isSpace
}

// HTML renders any item as HTML, also one that has only text.
func HTML(it view.Item) string {
	if fragment := it.HTML(); fragment != "" {
		return fragment
	}
	return "<pre>" + html.EscapeString(it.Text(view.Style{})) + "</pre>"
}

// Escape makes a line of users' text safe in an HTML element or attribute.
func Escape(s string) string { return html.EscapeString(text.Escape(s)) }

// Block wraps HTML in an element that MathJax leaves alone: otherwise a notebook
// would typeset whatever stands between two dollar signs in users' data.
func Block(css, content string) string {
	return `<div class="mathjax_ignore tex2jax_ignore" style="` + css + `">` + content + "</div>"
}
