package assist

import (
	"cmp"
	"fmt"
	"go/token"
	"go/types"
	"os"
	"slices"
	"strings"

	"github.com/renoir-go/renoir/internal/lex"
	"github.com/renoir-go/renoir/interp/internal/assist/manual"
	"github.com/renoir-go/renoir/interp/internal/library"
)

// Inspect documents the name at the cursor or else the call that the cursor is in.
// It returns "" if it knows neither.
func (a *Assistant) Inspect(text string, cursor int) string {
	cursor = clamp(text, cursor)
	tokens := lex.Cell(text)
	before := 0 // how many tokens start before the cursor
	for _, l := range tokens {
		if l.Start <= cursor && cursor <= l.End {
			if l.Command {
				name, _, _ := strings.Cut(text[l.Start:l.End], " ")
				return a.describeCommand(name)
			}
			if l.Kind == token.IDENT {
				if doc := a.describeAt(text, l); doc != "" {
					return doc
				}
			}
		}
		if l.Start < cursor {
			before++
		}
	}
	open, _ := lex.OpenBrackets(tokens[:before])
	for _, i := range slices.Backward(open) {
		if tokens[i].Kind == token.LPAREN && i > 0 && tokens[i-1].Kind == token.IDENT {
			return a.describeAt(text, tokens[i-1])
		}
	}
	return describeProduct(strings.TrimSpace(text)) // a name alone, as in Jupyter's "Map?"
}

func (a *Assistant) describeAt(text string, name lex.Token) string {
	for s := range a.locate(text, name.Start, name.End) {
		var object types.Object
		var owner types.Type
		if x := s.operand(); x != nil {
			object, owner = s.selected(x, s.ident.Name)
		} else if pkg := s.packageOf(s.ident); pkg != nil {
			return describePackage(pkg)
		} else {
			object = s.Info.ObjectOf(s.ident)
		}
		if object != nil {
			return a.describe(s, object, owner)
		}
	}
	return ""
}

// Doc documents a name, a selector such as s.Map or strings.Builder.Len, an
// import path or a command. Renoir's own names need no qualifier.
func (a *Assistant) Doc(topic string) (string, error) {
	topic = strings.TrimSuffix(strings.Trim(topic, " \t\""), "()")
	topic = cmp.Or(topic, "renoir")
	ways := []func(string) string{a.describeCode, describeProduct, describePath, a.describeCommand, a.describeUnlinked}
	for _, find := range ways {
		if doc := find(topic); doc != "" {
			return doc, nil
		}
	}
	if hint := a.suggestTopic(topic); hint != "" {
		return "", fmt.Errorf("nothing is called %s%s", topic, hint)
	}
	return "", fmt.Errorf("nothing is called %s; "+
		"%%doc renoir and %%doc display list Renoir's names, and %%vars yours", topic)
}

func (a *Assistant) describeCode(topic string) string {
	start, end := wordAround(topic, len(topic))
	if start == end || strings.Contains(topic, "/") {
		return ""
	}
	return a.describeAt(topic, lex.Token{Start: start, End: end})
}

// describePath documents math/rand/v2, or a member of it such as math/rand/v2.IntN.
func describePath(topic string) string {
	path, name := splitTopic(topic, func(path string) bool { return library.Name(path) != "" })
	pkg, err := library.Importer().Import(path)
	switch {
	case err != nil:
		return ""
	case name == "":
		return describePackage(pkg)
	}
	if page, ok := pageOf(pkg.Path(), name); ok {
		return render(page, pkg.Scope().Lookup(name))
	}
	return ""
}

// splitTopic returns the longest start of a topic that is a package's path, and the member's name after it.
func splitTopic(topic string, isPackage func(path string) bool) (path, name string) {
	for path = topic; path != "" && !isPackage(path); {
		path, _ = splitLast(path)
	}
	return path, strings.TrimPrefix(topic[len(path):], ".")
}

// describeUnlinked documents a package of the session's modules that no cell has imported yet, or a member of one.
func (a *Assistant) describeUnlinked(topic string) string {
	if a.Importable == nil || !strings.Contains(topic, "/") {
		return ""
	}
	folders := a.Importable()
	path, name := splitTopic(topic, func(path string) bool { return folders[path] != "" })
	if path == "" {
		return ""
	}
	m := manual.In(path, os.DirFS(folders[path]))
	page, ok := m.Page(name)
	if !ok {
		return ""
	}
	var names []string
	for _, member := range m.Pages() {
		if name == "" && token.IsIdentifier(member.Name) {
			names = append(names, member.Name)
		}
	}
	return paragraphs(render(page, nil), nameList("Names", names))
}

// describeProduct documents each of Renoir's names that topic could mean.
func describeProduct(topic string) string {
	var likeliest, others []string
	for _, page := range productPages() {
		switch owner, last := splitLast(page.Name); {
		case page.Name == topic, last == topic && owner == "Stream":
			likeliest = append(likeliest, describePath(page.path+"."+page.Name))
		case last == topic && !page.Member:
			others = append(others, describePath(page.path+"."+page.Name))
		}
	}
	return paragraphs(append(likeliest, others...)...)
}

func (a *Assistant) describeCommand(name string) string {
	c, ok := a.command("%" + strings.TrimPrefix(name, "%"))
	if !ok {
		return ""
	}
	return paragraphs(strings.TrimSpace(c.Name+" "+c.Arguments), c.Summary, c.Manual)
}
