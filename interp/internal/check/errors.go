package check

import (
	"cmp"
	"fmt"
	"go/token"
	"go/types"
	"slices"
	"sort"
	"strings"

	"github.com/renoir-go/renoir/internal/lazy"
	"github.com/renoir-go/renoir/internal/lex"
	"github.com/renoir-go/renoir/interp/internal/catalog"
	"github.com/renoir-go/renoir/interp/internal/library"
)

// Errors is why a cell does not compile.
type Errors []*catalog.Error

func (list Errors) Error() string {
	lines := make([]string, len(list))
	for i, e := range list {
		lines[i] = e.String() + ": " + e.Message
	}
	return strings.Join(lines, "\n")
}

func (list Errors) orNil() error {
	if len(list) == 0 {
		return nil
	}
	slices.SortStableFunc(list, func(a, b *catalog.Error) int { return cmp.Compare(a.Offset, b.Offset) })
	return list
}

var (
	unusedName    = lazy.Regexp(`(declared|imported( as \S+)?) and not used`)
	missingBody   = lazy.Regexp(`missing function body|must have a body`)
	missingMember = lazy.Regexp(`^undefined: (\w+)\.(\w+)$`)
	missingField  = lazy.Regexp(
		`^(\S+)\.(\pL[\pL\pN_]*) undefined \(type|^unknown field (\S+) in struct literal`)
	uniqueName = lazy.Regexp(`[\pL\pN_]+` + catalog.Mark + `\d+`)
	// longChain matches a chain of calls with func literals, which would push the point of a message off the screen.
	longChain = lazy.Regexp(
		`^([a-z ]+ arguments in call to )?.* literal\).*\)(\.[\pL\pN_]+(?: undefined \(type|\n))`)
)

func (b *builder) isHarmless(failure types.Error) bool {
	p := b.pieceAt(failure.Pos)
	return failure.Soft && unusedName().MatchString(failure.Msg) ||
		p != nil && p.headerOnly && missingBody().MatchString(failure.Msg) ||
		strings.HasPrefix(failure.Msg, "\t") // a pointer to the other half of the error before
}

// syntaxError does not blame the brace that closes the statements, which the user did not write.
func syntaxError(at catalog.Position, message string) *catalog.Error {
	if closer, ok := missingCloser(at); ok && strings.HasPrefix(message, "missing ',' before newline") {
		message = fmt.Sprintf("expected '%s'", closer)
	}
	if end := len(strings.TrimRight(at.Source.Text, " \t\r\n")); at.Offset >= end {
		at.Offset = end
		expected, _, _ := strings.Cut(message, ", found ")
		return at.Errorf("the cell ends too soon: %s", expected)
	}
	return at.Errorf("%s", message)
}

// missingCloser returns what would close the innermost bracket around a place, if nothing later in the cell does.
func missingCloser(at catalog.Position) (closer token.Token, missing bool) {
	tokens := lex.Cell(at.Source.Text)
	before := sort.Search(len(tokens), func(i int) bool { return tokens[i].Start >= at.Offset })
	around, _ := lex.OpenBrackets(tokens[:before])
	if len(around) == 0 {
		return token.ILLEGAL, false
	}
	innermost := around[len(around)-1]
	unclosed, _ := lex.OpenBrackets(tokens)
	return lex.CloserOf[tokens[innermost].Kind], slices.Contains(unclosed, innermost)
}

func isUnusedValue(failure types.Error) bool { return strings.HasSuffix(failure.Msg, " is not used") }

func (b *builder) report(failure types.Error) {
	message := strings.Replace(failure.Msg, " in argument to "+ShowFunc, "", 1)
	message = catalog.Plain(uniqueName().ReplaceAllStringFunc(message, b.markEarlierType)) + b.hint(message)
	message = longChain().ReplaceAllString(message, "$1…$2")
	if strings.Contains(message, " requires go1.") {
		message += ", and cells are " + library.GoVersion + " with any toolchain"
	}
	if match := missingMember().FindStringSubmatch(message); match != nil {
		hasMember := func(p *types.Package) bool { return p.Name() == match[1] && library.Has(p.Path(), match[2]) }
		if slices.ContainsFunc(b.Pkg.Imports(), hasMember) {
			message = match[1] + "." + match[2] +
				" is one of the few generic members of the standard library that cells cannot use"
		}
	}
	at := b.Position(failure.Pos)
	if !slices.ContainsFunc(b.failures, func(earlier *catalog.Error) bool {
		return earlier.Message == message && earlier.Source == at.Source
	}) {
		b.failures = append(b.failures, at.Errorf("%s", message))
	}
}

// hint explains a missing field or method that is due to an earlier cell, which the user may no longer see.
func (b *builder) hint(message string) string {
	match := missingField().FindStringSubmatch(message)
	if match == nil {
		return ""
	}
	operand, member := catalog.Plain(match[1]), match[2]+match[3]
	path := library.Resolve(operand, []string{member})
	if b.catalog.Lookup(operand) != nil && library.Has(path, member) {
		return fmt.Sprintf("; an earlier cell declared %s: import %q to have the package again", operand, path)
	}
	for name, object := range b.Info.Defs {
		if object != nil && isEmbedded(object) && name.Name != member && catalog.Plain(name.Name) == member {
			return "; a type that embeds the earlier " + member + " must be declared again to have a field of that name"
		}
	}
	return ""
}

// markEarlierType spares the user "cannot use Row as Row".
func (b *builder) markEarlierType(name string) string {
	if object, isType := b.Pkg.Scope().Lookup(name).(*types.TypeName); isType && object.Pkg() == b.Pkg {
		return name + " (an earlier definition)"
	}
	return name
}
