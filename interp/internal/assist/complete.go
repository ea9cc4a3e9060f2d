package assist

import (
	"go/token"
	"maps"
	"slices"
	"strings"

	"github.com/renoir-go/renoir/internal/lex"
	"github.com/renoir-go/renoir/interp/internal/library"
)

// Complete offers ways to finish the word that ends at the cursor.
func (a *Assistant) Complete(text string, cursor int) Completion {
	cursor = clamp(text, cursor)
	start, candidates := a.complete(text, cursor)
	return Completion{Start: start, End: cursor, Candidates: matching(candidates, text[start:cursor])}
}

// complete returns where the word starts, and all that could stand there.
func (a *Assistant) complete(text string, cursor int) (start int, candidates []Candidate) {
	before := lex.Cell(text[:cursor])
	for len(before) > 0 && before[len(before)-1].Start == before[len(before)-1].End {
		before = before[:len(before)-1]
	}
	if len(before) == 0 || before[len(before)-1].End < cursor {
		return a.completeCode(text, cursor)
	}
	switch last := before[len(before)-1]; {
	case last.Command:
		return a.completeCommand(text[:cursor], last.Start)
	case last.Kind == token.STRING && last.Unclosed && inImport(before):
		return last.Start + 1, a.importPaths()
	case last.Kind == token.STRING && last.Unclosed:
		return completePath(text[:cursor], last.Start+1)
	case last.Kind == token.COMMENT, last.Kind.IsLiteral() && last.Kind != token.IDENT:
		return cursor, nil
	}
	return a.completeCode(text, cursor)
}

// matching keeps the first candidate of each name that starts with prefix. Case counts unless nothing would match.
func matching(candidates []Candidate, prefix string) []Candidate {
	for _, fold := range []func(string) string{strings.Clone, strings.ToLower} {
		var matches []Candidate
		seen := map[string]bool{}
		for _, c := range candidates {
			if strings.HasPrefix(fold(c.Text), fold(prefix)) && !seen[c.Text] {
				matches, seen[c.Text] = append(matches, c), true
			}
		}
		if matches != nil {
			return matches
		}
	}
	return nil
}

// completeCommand completes the command that runs from start to the end of text.
func (a *Assistant) completeCommand(text string, start int) (int, []Candidate) {
	name, argument, hasArgument := strings.Cut(text[start:], " ")
	if !hasArgument {
		return start, a.commandNames()
	}
	argument = strings.TrimLeft(argument, " ")
	start = len(text) - len(argument)
	command, _ := a.command(name)
	switch usage := strings.Trim(command.Arguments, "[]"); {
	case strings.HasPrefix(usage, "FILE"):
		return completePath(text, len(text)-len(strings.TrimPrefix(argument, `"`)))
	case usage == "MODULE" && strings.Contains(argument, "=>"):
		_, folder, _ := strings.Cut(argument, "=>")
		return completePath(text, len(text)-len(strings.TrimLeft(folder, " ")))
	case usage == "MODULE":
		return start, slices.DeleteFunc(a.importPaths(), func(c Candidate) bool { return library.IsOwn(c.Text) })
	case usage == "COMMAND":
		return completePath(text, strings.LastIndexByte(text, ' ')+1)
	case usage == "NAME" && strings.HasPrefix(argument, "%"):
		return start, a.commandNames()
	case usage == "NAME":
		offset, candidates := a.completeTopic(argument)
		return start + offset, candidates
	case strings.Contains(usage, "|"):
		var values []Candidate
		for value := range strings.SplitSeq(usage, "|") {
			values = append(values, Candidate{Text: value, Kind: "value"})
		}
		return start, values
	}
	return len(text), nil
}

func (a *Assistant) command(name string) (Command, bool) {
	i := slices.IndexFunc(a.Commands, func(c Command) bool { return c.Name == name })
	if i < 0 {
		return Command{}, false
	}
	return a.Commands[i], true
}

func (a *Assistant) commandNames() []Candidate {
	var names []Candidate
	for _, c := range a.Commands {
		names = append(names, Candidate{Text: c.Name, Kind: "command", Detail: c.Summary})
	}
	return names
}

// completeTopic completes the argument of %doc, where Renoir's names need no qualifier.
func (a *Assistant) completeTopic(topic string) (int, []Candidate) {
	start, candidates := a.completeCode(topic, len(topic))
	for _, page := range productPages() {
		owner, name := splitLast(page.Name)
		if start == 0 || topic[:start] == owner+"." {
			candidates = append(candidates, Candidate{Text: name, Kind: "function", Detail: page.Synopsis()})
		}
	}
	return start, candidates
}

// inImport reports whether the last token is the path of an import.
func inImport(tokens []lex.Token) bool {
	for _, l := range slices.Backward(tokens) {
		switch l.Kind {
		case token.IMPORT:
			return true
		case token.STRING, token.IDENT, token.COMMENT, token.SEMICOLON, token.LPAREN:
		default:
			return false
		}
	}
	return false
}

func (a *Assistant) importPaths() []Candidate {
	all := library.Paths()
	if a.Importable != nil {
		all = slices.AppendSeq(all, maps.Keys(a.Importable()))
		slices.Sort(all)
	}
	var paths []Candidate
	for _, path := range all {
		paths = append(paths, Candidate{Text: path, Kind: "package"})
	}
	return paths
}
