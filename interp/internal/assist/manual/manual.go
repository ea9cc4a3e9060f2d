// Package manual reads packages' doc comments: Renoir's from the source in the
// binary, required ones' from their folders, and the standard library's from the installed Go, if there is one.
package manual

import (
	"cmp"
	"go/ast"
	"go/doc"
	"go/printer"
	"go/token"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"sync"

	sources "github.com/renoir-go/renoir"

	"github.com/renoir-go/renoir/internal/lazy"
)

// A Page documents one name.
type Page struct {
	Name        string // "Range", "Stream.Map", or "" for the package
	Declaration string
	Signature   string // of a function or method: what follows its name
	Text        string // the doc comment, its code indented by tabs
	Example     string // the body of an Example function
	Member      bool   // a field, or a method of an interface
}

// A Manual is the pages of a package. A nil Manual has none.
type Manual struct {
	fset  *token.FileSet
	pkg   *doc.Package
	pages map[string]Page
	// ownExamples says that code in a comment is an example, so that no other is needed.
	ownExamples bool
}

var loaded sync.Map // import path -> *Manual

// Of returns the manual of the package at path, or nil if its source is not at hand.
func Of(path string) *Manual {
	m, ok := loaded.Load(path)
	if !ok {
		m, _ = loaded.LoadOrStore(path, In(path, sourceOf(path)))
	}
	return m.(*Manual)
}

// Page returns the page of a name.
func (m *Manual) Page(name string) (Page, bool) {
	if m == nil {
		return Page{}, false
	}
	page, ok := m.pages[name]
	return page, ok
}

// Pages returns all pages, sorted by name.
func (m *Manual) Pages() []Page {
	if m == nil {
		return nil
	}
	return slices.SortedFunc(maps.Values(m.pages), func(a, b Page) int { return cmp.Compare(a.Name, b.Name) })
}

// Synopsis returns the first sentence of a page.
func (p Page) Synopsis() string { return new(doc.Package).Synopsis(p.Text) }

// HasCode reports whether the doc comment holds a block of code.
func (p Page) HasCode() bool { return strings.Contains(p.Text, "\n\t") }

// In reads the manual of a package from a folder, which may be nil.
func In(path string, folder fs.FS) *Manual {
	if folder == nil {
		return nil
	}
	m := &Manual{fset: token.NewFileSet(), pages: map[string]Page{}, ownExamples: sources.Of(path) != nil}
	files := parse(m.fset, folder)
	mode := doc.AllMethods
	if path == "builtin" {
		mode |= doc.AllDecls // its names are in lower case
	}
	var err error
	m.pkg, err = doc.NewFromFiles(m.fset, files, path, mode)
	if err != nil || len(files) == 0 {
		return nil
	}
	m.add(Page{Declaration: "package " + m.pkg.Name + ` // import "` + path + `"`}, m.pkg.Doc, nil)
	m.addValues(m.pkg.Consts, m.pkg.Vars)
	m.addFuncs("", m.pkg.Funcs)
	for _, t := range m.pkg.Types {
		m.add(Page{Name: t.Name, Declaration: m.print(t.Decl)}, t.Doc, t.Examples)
		m.addValues(t.Consts, t.Vars)
		m.addFuncs("", t.Funcs)
		m.addFuncs(t.Name+".", t.Methods)
		m.addMembers(t)
	}
	return m
}

const textWidth = 78

func (m *Manual) add(page Page, comment string, examples []*doc.Example) {
	text := m.pkg.Printer()
	text.TextWidth = textWidth
	page.Text = strings.TrimRight(string(text.Text(m.pkg.Parser().Parse(comment))), "\n")
	if len(examples) > 0 && (!m.ownExamples || !page.HasCode()) {
		page.Example = m.example(examples[0])
	}
	m.pages[page.Name] = page
}

func (m *Manual) addValues(lists ...[]*doc.Value) {
	for _, group := range slices.Concat(lists...) {
		declaration := m.print(group.Decl)
		for _, name := range group.Names {
			m.add(Page{Name: name, Declaration: declaration}, group.Doc, nil)
		}
	}
}

func (m *Manual) addFuncs(prefix string, funcs []*doc.Func) {
	for _, f := range funcs {
		signature := strings.TrimPrefix(m.print(f.Decl.Type), "func")
		m.add(Page{Name: prefix + f.Name, Declaration: m.print(f.Decl), Signature: signature}, f.Doc, f.Examples)
	}
}

func (m *Manual) addMembers(t *doc.Type) {
	var members []*ast.Field
	switch body := t.Decl.Specs[0].(*ast.TypeSpec).Type.(type) {
	case *ast.StructType:
		members = body.Fields.List
	case *ast.InterfaceType:
		members = body.Methods.List
	}
	for _, member := range members {
		for _, name := range member.Names {
			full := t.Name + "." + name.Name
			page := Page{Name: full, Declaration: full + " " + m.print(member.Type), Member: true}
			m.add(page, member.Doc.Text()+member.Comment.Text(), nil)
		}
	}
}

func (m *Manual) print(node any) string {
	var text strings.Builder
	config := printer.Config{Mode: printer.UseSpaces | printer.TabIndent, Tabwidth: 4}
	_ = config.Fprint(&text, m.fset, node) // a Builder does not fail
	return strings.TrimSpace(text.String())
}

var outerBraces = lazy.Regexp(`^\{\n|\n\}$`)

// example returns the statements of an example, indented. One that is a whole file is left out.
func (m *Manual) example(e *doc.Example) string {
	if _, isBody := e.Code.(*ast.BlockStmt); !isBody {
		return ""
	}
	return outerBraces().ReplaceAllString(m.print(&printer.CommentedNode{Node: e.Code, Comments: e.Comments}), "")
}
