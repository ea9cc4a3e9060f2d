package frames

import (
	"fmt"
	"html"
	"strings"

	"github.com/renoir-go/renoir/display/internal/item"
	"github.com/renoir-go/renoir/internal/view"
)

// Parts gives a notebook the buttons, and then the last frame as a picture, which any export keeps.
func (s stepper) Parts() []view.Item { return []view.Item{buttons{s}, s.frames[s.Len()-1].Figure} }

// HTML shows the last frame.
func (s stepper) HTML() string { return s.Frame(s.Len() - 1).HTML() }

// buttons hold every frame, and show the one that is chosen in the place of the picture below them.
//
// All that makes them work lies in attributes, which an export or an untrusted notebook drops without
// leaving markup behind. An untrusted notebook keeps "display", but drops the variable that overrides it.
type buttons struct{ stepper }

const (
	onlyIfTrusted   = "--if-trusted:block;display:none;display:var(--if-trusted,none)"
	onlyIfUntrusted = "--if-trusted:none;display:var(--if-trusted,block);opacity:0.7;font-size:12px"
	buttonStyle     = "display:inline-block;width:10px;height:10px;margin:2px;border:1px solid #8a8a8a;" +
		"border-radius:50%;cursor:pointer;vertical-align:middle"
	chosenColour = "#3b8ede"

	// choose follows a line that sets i.
	choose = `const [row, frames] = this.children;
if (!frames.children[i]) return;
event.preventDefault();
this.dataset.frame = i;
[...frames.children].forEach((frame, j) => {
	frame.style.display = j == i ? 'block' : 'none';
	row.children[j].style.background = j == i ? '` + chosenColour + `' : '';
});
const last = this.closest('.jp-OutputArea-child')?.nextElementSibling;
if (last) last.style.display = 'none';`
	onClick = `const i = Number(event.target.dataset.choose);` + choose
	onKey   = `const i = Number(this.dataset.frame) + {ArrowLeft: -1, ArrowRight: 1}[event.key];` + choose
)

func (b buttons) Text(view.Style) string { return "" }

func (b buttons) HTML() string {
	var row, frames strings.Builder
	last := b.Len() - 1
	for i, f := range b.frames {
		style := buttonStyle
		if i == last {
			style += ";background:" + chosenColour
		}
		fmt.Fprintf(&row, `<span role="button" title="round %d" data-choose="%d" style="%s"></span>`, f.Round, i, style)
		fmt.Fprintf(&frames, `<div role="img" style="display:none;max-width:100%%;content:url(%s)"></div>`,
			f.Figure.InNotebook().URL())
	}
	// Without the last attribute, JupyterLab takes the arrow keys for its own commands.
	stepper := fmt.Sprintf(`<div tabindex="0" title="click a round, then use ← and →" style="outline:none;%s" `+
		`onclick="%s" onkeydown="%s" data-frame="%d" data-lm-suppress-shortcuts="true">`+
		`<div>%s</div><div>%s</div></div>`,
		onlyIfTrusted, html.EscapeString(onClick), html.EscapeString(onKey), last, &row, &frames)
	return stepper + item.Block(onlyIfUntrusted,
		"This is the last frame. To step through the others, open the notebook and trust it.")
}
