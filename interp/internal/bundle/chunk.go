package bundle

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/renoir-go/renoir/internal/lazy"
	"github.com/renoir-go/renoir/internal/linkage"
	"github.com/renoir-go/renoir/interp/internal/catalog"
)

// A chunk is one top-level declaration of a bundle.
type chunk struct {
	// title names it to the user if it can be declared again, as in "function weight".
	title string
	head  text
	// body is a method's, which a stub can replace.
	body     text
	isMethod bool
	// methods holds a type's. They come with it, but it does not depend on them.
	methods []*chunk
}

// A text is a sequence of pieces.
type text []piece

// A piece is literal text, a name, a span of a cell that is still to be spelled out, or a fault.
type piece struct {
	literal string
	at      catalog.Position // if it comes from a cell

	symbol *symbol

	definition *catalog.Definition
	span       catalog.Span

	// needs names something here that only the session has.
	needs string
	// fault says why this piece cannot be written as Go.
	fault error
}

// A symbol is a top-level name of a bundle. It keeps the name that the user gave it if it can.
type symbol struct {
	name   string
	chunk  *chunk // nil for a package
	path   string // of a package
	isType bool
	// rename is set for a method that a later one has replaced.
	rename bool
	// entity is set for what a cell declared at its top level.
	entity *catalog.Entity
}

// join makes a text of strings, symbols and texts.
func join(parts ...any) text {
	var joined text
	for _, part := range parts {
		switch part := part.(type) {
		case string:
			joined = append(joined, piece{literal: part})
		case *symbol:
			joined = append(joined, piece{symbol: part})
		case text:
			joined = append(joined, part...)
		}
	}
	return joined
}

func separated(texts []text, separator string) text {
	var joined text
	for i, t := range texts {
		if i > 0 {
			joined = append(joined, piece{literal: separator})
		}
		joined = append(joined, t...)
	}
	return joined
}

func faulty(format string, args ...any) text { return text{{fault: fmt.Errorf(format, args...)}} }

func quote(d *catalog.Definition, start, end int) text {
	return text{{definition: d, span: catalog.Span{Start: start, End: end}}}
}

// An edit replaces a span of a cell.
type edit struct {
	catalog.Span
	text text
}

// expand spells out a text's spans. That is put off until the text is used,
// because a local type may yet be moved out of a function that is already in the bundle.
func (l *linker) expand(t text) text {
	var expanded text
	for _, p := range t {
		if p.definition == nil {
			expanded = append(expanded, p)
		} else {
			expanded = append(expanded, l.spell(p.definition, p.span)...)
		}
	}
	return expanded
}

func (l *linker) spell(d *catalog.Definition, span catalog.Span) text {
	var edits []edit
	for _, e := range l.edits[d.Source] {
		if span.Start <= e.Start && e.End <= span.End {
			edits = append(edits, e)
		}
	}
	for _, ref := range d.RefsIn(span) {
		edits = append(edits, edit{Span: ref.Span})
	}
	slices.SortStableFunc(edits, func(a, b edit) int {
		return cmp.Or(cmp.Compare(a.Start, b.Start), cmp.Compare(b.End, a.End))
	})
	var spelled text
	done := span.Start
	copyTo := func(end int) {
		at := catalog.Position{Source: d.Source, Offset: done}
		spelled = append(spelled, piece{literal: d.Source.Text[done:end], at: at})
	}
	for _, e := range edits {
		if e.Start < done {
			continue // inside a declaration that was moved out
		}
		if e.text == nil {
			e = l.reference(d, d.RefsIn(e.Span)[0])
		}
		copyTo(e.Start)
		spelled = append(spelled, e.text...)
		spelled[len(spelled)-len(e.text)].at = catalog.Position{Source: d.Source, Offset: e.Start}
		done = e.End
	}
	copyTo(span.End)
	return spelled
}

// member matches what follows the name of a package.
var member = lazy.Regexp(`^\s*\.\s*(?:(?://.*|/\*(?s:.*?)\*/)\s*)*([\pL\pN_]+)`)

const productPath = "github.com/renoir-go/renoir/"

func (l *linker) reference(d *catalog.Definition, ref catalog.Ref) edit {
	switch {
	case ref.Entity != nil:
		return edit{ref.Span, l.nameOf(ref.Entity)}
	case ref.Import == "":
		return edit{ref.Span, faulty("the type %s is private to its package", ref.Hidden)}
	}
	found := member().FindStringSubmatch(d.Source.Text[ref.End:])
	if found == nil {
		return edit{ref.Span, text{{fault: errors.New("a package is named without a member")}}}
	}
	whole := catalog.Span{Start: ref.Start, End: ref.End + len(found[0])}
	return edit{whole, l.qualified(ref.Import, catalog.Plain(d.Source.Text[ref.Start:ref.End]), found[1])}
}

// qualified spells a member of a package. What would end the process panics
// instead, so that the job fails with a message and a line.
func (l *linker) qualified(path, packageName, name string) text {
	if path == "os" && name == "Exit" {
		return join(l.exit)
	}
	if rest, fatal := strings.CutPrefix(name, "Fatal"); fatal && path == "log" {
		name = "Panic" + rest
	}
	key := [2]string{path, packageName}
	if l.packages[key] == nil {
		l.packages[key] = &symbol{name: packageName, path: path}
	}
	t := join(l.packages[key], "."+name)
	isOurs := strings.HasPrefix(path, productPath) && !strings.HasPrefix(path, productPath+"engine/connector")
	isPortable := path == linkage.RenoirPath && slices.Contains(linkage.PortableNames(), name)
	if isOurs && !isPortable {
		t[0].needs = packageName + "." + name
	}
	return t
}

// A survey is what a text depends on, directly or not.
type survey struct {
	chunks  []*chunk
	symbols []*symbol
	needs   string
	fault   error
}

func (l *linker) survey(t text) survey {
	var s survey
	seenChunks, seenSymbols := map[*chunk]bool{}, map[*symbol]bool{}
	var visit func(text)
	visit = func(t text) {
		for _, p := range l.expand(t) {
			s.needs = cmp.Or(s.needs, p.needs)
			s.fault = cmp.Or(s.fault, p.fault)
			if p.symbol == nil || seenSymbols[p.symbol] {
				continue
			}
			seenSymbols[p.symbol] = true
			s.symbols = append(s.symbols, p.symbol)
			if c := p.symbol.chunk; c != nil && !seenChunks[c] {
				seenChunks[c] = true
				s.chunks = append(s.chunks, c)
				visit(c.whole())
			}
		}
	}
	visit(t)
	return s
}

func (c *chunk) whole() text { return slices.Concat(c.head, c.body) }

// String returns an expanded text under the names that the user wrote.
func (t text) String() string {
	var s strings.Builder
	for _, p := range t {
		if p.symbol != nil {
			s.WriteString(p.symbol.name)
		}
		s.WriteString(p.literal)
	}
	return s.String()
}
