package bundle

import (
	"reflect"
	"strings"

	"github.com/renoir-go/renoir/internal/linkage"
	"github.com/renoir-go/renoir/internal/required"
	"github.com/renoir-go/renoir/interp/internal/catalog"
)

// Parsers takes any method to be used whose type is reached, and whose name stands in the code found so far.
func (l *linker) Parsers(t reflect.Type) (declarations []linkage.Declaration, variables []linkage.Variable) {
	row := l.spellReal(t)
	var parsers text
	added, found := map[*catalog.Entity]bool{}, ""
	for more := true; more; {
		more = false
		for _, symbol := range l.survey(join(row, parsers)).symbols {
			if symbol.entity == nil || symbol.entity.Kind != catalog.Type {
				continue
			}
			for _, method := range symbol.entity.Methods {
				parses := strings.HasPrefix(method.Name, "Unmarshal") || method.Name == "Scan"
				if !added[method] && (parses || strings.Contains(found, "."+method.Name)) {
					added[method], more = true, true
					parsers = join(parsers, l.nameOf(method))
				}
			}
		}
		declarations, found = nil, ""
		for _, c := range l.survey(parsers).chunks {
			if c.title != "" {
				code := l.expand(c.whole()).String()
				declarations, found = append(declarations, linkage.Declaration{Name: c.title, Text: code}), found+code
			}
		}
	}
	for _, symbol := range l.survey(parsers).symbols {
		if e := symbol.entity; e != nil && e.Kind == catalog.Var {
			variables = append(variables, linkage.Variable{Name: e.Name, Address: e.Address})
		}
		if p := required.Lookup(symbol.path); p != nil {
			declarations = append(declarations, linkage.Declaration{Name: "package " + p.Path, Text: p.Digest})
		}
	}
	return declarations, variables
}
