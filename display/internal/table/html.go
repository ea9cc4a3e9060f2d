package table

import (
	"fmt"
	"strings"

	"github.com/renoir-go/renoir/display/internal/item"
	"github.com/renoir-go/renoir/display/internal/text"
)

// Jupyter's export to HTML turns the <tbody> that any <table> implies into text, and drops all styles.
// So a table is a <pre> of padded cells, which its styles turn into a table wherever they are kept.
const (
	tableStyle = "display:table;margin:0;padding:0;white-space:normal;background-color:transparent;" +
		"font-family:system-ui,sans-serif;font-size:13px;line-height:1.3;font-variant-numeric:tabular-nums;" +
		"border-collapse:collapse"
	headerStyle = "border-bottom:1px solid #8a8a8a"
	stripeStyle = "background-color:rgba(128,128,128,0.1)"
	faintStyle  = "opacity:0.6"
	// unwrapped is the class that keeps a long row on one line in an export.
	unwrapped = "jp-text-truncated"
)

// HTML shows every column, and scrolls sideways if need be. Its only colours are
// translucent or mid-toned, so that it follows the notebook's theme.
func (t *Table) HTML() string {
	columns, _ := t.fit(0)
	var b strings.Builder
	row := func(role, style string, cell func(fitted) (shown, markup string)) {
		fmt.Fprintf(&b, `<span role="row" class="%s" style="display:table-row;%s">`, unwrapped, style)
		for _, f := range columns {
			shown, markup := cell(f)
			b.WriteString(f.htmlCell(role, markup, f.width-text.Width(shown)))
		}
		b.WriteString("</span>\n")
	}
	underName := headerStyle
	if t.typed() {
		underName = ""
	}
	row("columnheader", underName, func(f fitted) (string, string) { return f.htmlText(f.Name, "b", "") })
	if t.typed() {
		row("columnheader", headerStyle, func(f fitted) (string, string) {
			return f.htmlText(f.Type, "span", faintStyle)
		})
	}
	for i := range t.rows() {
		if i > 0 && i == t.Gap {
			row("cell", "", func(fitted) (string, string) { return "⋮", "⋮" })
		}
		row("cell", [2]string{stripeStyle, ""}[i%2], func(f fitted) (string, string) { return f.htmlValue(i) })
	}
	code := `<code role="table" style="` + tableStyle + `">` + b.String() + "</code>"
	return item.Block("overflow-x:auto;margin:2px 0 6px", `<pre style="margin:0;background:none">`+code+"</pre>")
}

// hiddenSpaces are seen only where there are no styles.
func hiddenSpaces(n int) string {
	if n <= 0 {
		return ""
	}
	return `<span style="display:none">` + strings.Repeat("\u00a0", n) + "</span>"
}

func (f fitted) htmlCell(role, markup string, padding int) string {
	style, before, after := "text-align:left", 0, padding
	if f.Numeric {
		style, before, after = "text-align:right", padding, 0
	}
	if f.MinWidth > 0 {
		style += fmt.Sprintf(";min-width:%dpx", 7*f.MinWidth)
	}
	return fmt.Sprintf(`%s<span role="%s" style="display:table-cell;padding:3px 7px;white-space:pre;%s">%s</span>%s`,
		hiddenSpaces(before), role, style, markup, hiddenSpaces(after+gutter))
}

func (f fitted) htmlValue(row int) (shown, markup string) {
	switch {
	case f.Bars != nil:
		return f.htmlText(text.Bar(f.Bars[row], f.width), "span", "display:inline-block;min-width:160px;color:#3b8ede")
	case f.Cells[row].Faint:
		return f.htmlText(f.Cells[row].Text, "span", faintStyle)
	}
	return f.htmlText(f.Cells[row].Text, "", "")
}

// htmlText cuts s to the column's width, and puts it in an element if it needs one.
func (f fitted) htmlText(s, tag, style string) (shown, markup string) {
	whole := text.Escape(s)
	shown = text.Cut(whole, f.width)
	markup = item.Escape(shown)
	if shown != whole {
		markup = `<span title="` + item.Escape(whole) + `">` + markup + "</span>"
	}
	if tag != "" {
		markup = fmt.Sprintf(`<%s style="%s">%s</%[1]s>`, tag, style, markup)
	}
	return shown, markup
}
