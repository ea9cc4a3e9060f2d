package check

import (
	"cmp"
	"go/token"
	"go/types"
	"strconv"

	"github.com/renoir-go/renoir/interp/internal/catalog"
)

// Again checks earlier definitions once more, whole, after what they refer to has changed.
// They may be variables, or the statements of cells.
func Again(c *catalog.Catalog, definitions []*catalog.Definition) (*Unit, error) {
	b := newBuilder(c)
	b.withBodies, b.freeBuiltins = true, true
	for _, d := range definitions {
		b.parsed[d] = true // as a stub it would lose its body
	}
	for i, d := range definitions {
		if d.Statements {
			b.addEarlierStatements(d, StatementsFunc+strconv.Itoa(i))
		} else {
			b.parsed[d] = false
			b.includeDefinition(d, true)
		}
	}
	// The last expression was shown, and is now merely unused.
	err := b.check(isUnusedValue)
	return b.Unit, err
}

func (b *builder) addEarlierStatements(d *catalog.Definition, function string) {
	p, body := b.parseStatements(outlineOf(d.Source), function)
	p.definition, b.Files = d, append(b.Files, p.syntax)
	b.applyRefs(p, d.Refs)
	for i := range body.List {
		assignInstead(&body.List[i])
	}
}

// A Draft is a cell that is still being typed, checked as far as it goes.
type Draft struct {
	*Unit
	source *catalog.Source
}

// Partial checks text whatever its errors, with every name of the catalog in scope.
func Partial(c *catalog.Catalog, text string) *Draft {
	source := &catalog.Source{File: "cell", Line: 1, Text: text}
	d, _ := newDraft(c, source)
	b := d.newBuilder()
	d.addDeclarations(b, true)
	p, body := b.parseStatements(d.outline, StatementsFunc)
	if !body.Rbrace.IsValid() {
		body.Rbrace = p.syntax.FileEnd - 1
	}
	body.List = nestRedeclarations(body.List, body.Rbrace)
	d.addFile(b, p)
	for _, e := range c.Entities() {
		b.include(e)
	}
	_ = b.check(nil) // errors are expected
	return &Draft{b.Unit, source}
}

// Pos returns the position of a byte of the text, or of its end.
func (d *Draft) Pos(offset int) token.Pos {
	for _, p := range d.pieces { // the statements, which span the whole text, come last
		if p.source == d.source && p.span.Start <= offset && offset <= p.span.End {
			return p.origin + token.Pos(offset)
		}
	}
	return token.NoPos
}

// Describe returns the type of a current entity as the user would write it, and the value if it is a constant.
func (d *Draft) Describe(e *catalog.Entity) (typeText, value string) {
	object := cmp.Or(d.Pkg.Scope().Lookup(e.Name), d.Pkg.Scope().Lookup(e.UniqueName()))
	t := object.Type()
	switch object := object.(type) {
	case *types.TypeName:
		t = t.Underlying()
	case *types.Const:
		value = object.Val().String()
	}
	return catalog.Plain(types.TypeString(t, func(pkg *types.Package) string {
		if pkg == d.Pkg {
			return ""
		}
		return pkg.Name()
	})), value
}
