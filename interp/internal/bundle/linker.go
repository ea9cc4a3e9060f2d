package bundle

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"

	"github.com/renoir-go/renoir/internal/lazy"
	"github.com/renoir-go/renoir/internal/linkage"
	"github.com/renoir-go/renoir/internal/required"
	"github.com/renoir-go/renoir/interp/internal/bundle/effects"
	"github.com/renoir-go/renoir/interp/internal/catalog"
	"github.com/renoir-go/renoir/interp/internal/library"
	"github.com/renoir-go/renoir/interp/internal/vm"
)

// A linker gathers one bundle's declarations.
type linker struct {
	*code

	factories []*factory
	byCode    map[any]*factory // by *ssa.Function, or a library's *types.Func
	types     []tableType
	globals   []*catalog.Entity

	entities map[*catalog.Entity]*symbol
	packages map[[2]string]*symbol // by path and name
	groups   map[string]*chunk     // of constants
	exit     *symbol
	// whole holds the paths for linkage.WholePackage.
	whole []string
	// admitted holds the chunks whose globals and methods have been gathered.
	admitted map[*chunk]bool
	// codes holds the functions that may put values into interfaces.
	codes []*vm.Code

	hoisted map[catalog.Position]*symbol // by the place of the declaration
	edits   map[*catalog.Source][]edit
}

type tableType struct {
	real reflect.Type
	text text
}

func newLinker(c *code) *linker {
	l := &linker{
		code:     c,
		byCode:   map[any]*factory{},
		entities: map[*catalog.Entity]*symbol{},
		packages: map[[2]string]*symbol{},
		groups:   map[string]*chunk{},
		admitted: map[*chunk]bool{},
		hoisted:  map[catalog.Position]*symbol{},
		edits:    map[*catalog.Source][]edit{},
	}
	l.exit = &symbol{name: exitFunc, chunk: &chunk{head: join(
		"func "+exitFunc+`(code int) { panic("os.Exit(" + `,
		l.qualified("strconv", "strconv", "Itoa"), `(code) + ") was called") }`,
	)}}
	return l
}

// nameOf spells an entity, and so makes it part of the bundle.
func (l *linker) nameOf(e *catalog.Entity) text {
	s := l.entities[e]
	if s == nil {
		s = &symbol{name: e.Name, entity: e, isType: e.Kind == catalog.Type}
		s.rename = e.Kind == catalog.Method && e.Receiver.Method(e.Name) != e
		l.entities[e] = s
		s.chunk = l.declaration(e)
	}
	return join(s)
}

func (l *linker) declaration(e *catalog.Entity) *chunk {
	d := e.Definition
	c := &chunk{head: join(d.Keyword, quote(d, d.Start, d.End))}
	switch e.Kind {
	case catalog.Const:
		key := ""
		for _, ref := range d.Refs {
			key += fmt.Sprintf("%p ", ref.Entity)
		}
		if l.groups[key] == nil {
			c.title, l.groups[key] = "constant "+e.Name, c
		}
		return l.groups[key]
	case catalog.Func:
		c.title = "function " + e.Name
	case catalog.Method:
		c.title, c.isMethod = "method "+e.Receiver.Name+"."+e.Name, true
		c.head, c.body = quote(d, d.Start, d.Header), quote(d, d.Header, d.End)
	case catalog.Type:
		for _, method := range e.Methods {
			c.methods = append(c.methods, l.nameOf(method)[0].symbol.chunk)
		}
	}
	return c
}

// admit gathers the globals that a text reaches, also through the methods of its types.
func (l *linker) admit(s survey) {
	for _, symbol := range s.symbols {
		c := symbol.chunk
		if c == nil || l.admitted[c] {
			continue
		}
		l.admitted[c] = true
		if e := symbol.entity; e != nil && e.Kind == catalog.Var {
			l.globals = append(l.globals, e)
		} else if e != nil && !e.Generic && (e.Kind == catalog.Func || e.Kind == catalog.Method) {
			l.codes = append(l.codes, l.program.CodeOf(e))
		}
		for _, method := range c.methods {
			if inner := l.survey(method.whole()); inner.fault == nil {
				l.admit(inner)
			}
		}
	}
}

func (l *linker) Globals() []linkage.Variable { return variablesOf(l.globals) }

func variablesOf(globals []*catalog.Entity) []linkage.Variable {
	variables := make([]linkage.Variable, len(globals))
	for i, e := range globals {
		variables[i] = linkage.Variable{Name: e.Name, Address: e.Address}
	}
	return variables
}

func (l *linker) AddType(t reflect.Type) (int, error) {
	if i := slices.IndexFunc(l.types, func(known tableType) bool { return known.real == t }); i >= 0 {
		return i, nil
	}
	spelled := l.spellReal(t)
	s := l.survey(spelled)
	if s.fault != nil {
		l.addMakers(t)
		return 0, s.fault
	}
	l.admit(s)
	l.types = append(l.types, tableType{t, spelled})
	return len(l.types) - 1, nil
}

// addMakers asks for all code that can make values of a required package's private type.
func (l *linker) addMakers(t reflect.Type) {
	manifest := required.Linked()
	owner := manifest.Packages[t.PkgPath()]
	if owner == nil {
		return
	}
	for path, p := range manifest.Packages {
		isFront := !owner.Importable && p.Module == owner.Module
		isMaker := p == owner || isFront && slices.Contains(manifest.Reach(path), owner)
		if isMaker && p.Importable && !slices.Contains(l.whole, path) {
			l.whole = append(l.whole, path)
		}
	}
}

func (l *linker) Types() []reflect.Type {
	list := make([]reflect.Type, len(l.types))
	for i, t := range l.types {
		list[i] = t.real
	}
	return list
}

func (l *linker) Analyze(q linkage.Question) ([]linkage.Behaviour, error) {
	if len(q.Roots) == 0 {
		return nil, nil
	}
	file := l.render(false)
	answers, err := l.analyze(file.text, q)
	if err != nil {
		return nil, err
	}
	behaviours := make([]linkage.Behaviour, len(answers))
	for i, answer := range answers {
		b := answer.Behaviour
		b.Accesses = slices.Clone(b.Accesses) // the answer is cached
		for j, access := range b.Accesses {
			b.Accesses[j].At = file.origin(access.At.Line, access.At.Column)
		}
		code := l.surveyCalls(l.factories[q.Roots[i]].chunk, file.chunksAt(answer.Calls))
		l.addDeclarations(&b, code)
		if file.renamedType != "" && b.Needs == "" && l.showsTypeNames(answer, file) {
			b.Needs = "the names of types, and the job has two called " + file.renamedType
		}
		for _, path := range answer.Packages {
			if p := required.Lookup(path); p != nil {
				b.Declarations = append(b.Declarations, linkage.Declaration{Name: "package " + path, Text: p.Digest})
			}
		}
		if b.Needs == "" {
			b.Needs = changedSetting(answer, code)
		}
		b.UsesTime = slices.Contains(answer.Packages, "time")
		behaviours[i] = b
	}
	return behaviours, nil
}

// changedSetting names something that a closure may use, and a job's process would have in another state.
// To mention a required package's type is to use the package, since fmt and the like call its methods.
func changedSetting(answer effects.Answer, code survey) string {
	paths := slices.Clone(answer.Packages)
	for _, s := range code.symbols {
		if required.Lookup(s.path) != nil && !slices.Contains(paths, s.path) {
			paths = append(paths, s.path)
		}
	}
	setting := library.MadeStore(answer.DependsOn)
	for _, path := range paths {
		setting = cmp.Or(setting, library.ChangedSetting(path))
	}
	if setting == "" {
		return ""
	}
	return setting + ", which a cell has changed"
}

var typeVerb = lazy.Regexp(`%[-+ #0-9.*\[\]]*T|%\+?#(\[\d+\])?v`)

// formatCall matches a use of Printf or the like, and fixedFormat one whose format is a string literal.
var (
	formatCall  = lazy.Regexp(`\.(Printf|Sprintf|Errorf|Fatalf|Panicf|Fprintf|Appendf)\b`)
	fixedFormat = lazy.Regexp(`\.((Fprintf|Appendf)\([^,]*,|\w+f\()\s*"(\\.|[^"\\])*"\s*[,)]`)
)

func (l *linker) showsTypeNames(answer effects.Answer, f *file) bool {
	if slices.Contains(answer.Packages, "reflect") {
		return true
	}
	return slices.ContainsFunc(f.chunksAt(answer.Calls), func(c *chunk) bool {
		code := l.expand(c.whole()).String()
		return typeVerb().MatchString(code) || formatCall().MatchString(fixedFormat().ReplaceAllString(code, ""))
	})
}

// surveyCalls covers a closure and the code that it may run.
func (l *linker) surveyCalls(root *chunk, called []*chunk) survey {
	all := root.whole()
	for _, c := range called {
		all = append(all, c.whole()...)
	}
	return l.survey(all)
}

// addDeclarations completes a behaviour with what the code that may run mentions.
func (l *linker) addDeclarations(b *linkage.Behaviour, s survey) {
	switch {
	case b.Needs != "":
	case s.fault != nil:
		b.Needs = fmt.Sprintf("a method that cannot be copied (%v)", s.fault)
	default:
		b.Needs = s.needs
	}
	for _, c := range s.chunks {
		if c.title != "" {
			declaration := linkage.Declaration{Name: c.title, Text: l.expand(c.whole()).String()}
			b.Declarations = append(b.Declarations, declaration)
		}
	}
	for _, t := range s.symbols {
		if t.isType {
			text := l.expand(t.chunk.whole()).String()
			b.Types = append(b.Types, linkage.Declaration{Name: "type " + t.name, Text: text})
		}
	}
}

func (l *linker) Source() (linkage.Source, error) {
	if needs := l.survey(l.roots()).needs; needs != "" {
		return linkage.Source{}, fmt.Errorf("a job process does not have %s", needs)
	}
	file := l.render(true)
	compilable, err := l.compilable(file.text)
	if err != nil {
		return linkage.Source{}, fmt.Errorf("the job's code could not be put together: %w", err)
	}
	return linkage.Source{Text: compilable, Lines: file.lines()}, nil
}

// roots returns the factories and the table's types as one text.
func (l *linker) roots() text {
	var all text
	for _, f := range l.factories {
		all = append(all, f.chunk.head...)
	}
	for _, t := range l.types {
		all = append(all, t.text...)
	}
	return all
}
