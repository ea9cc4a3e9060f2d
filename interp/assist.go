package interp

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/renoir-go/renoir/display/present"
	"github.com/renoir-go/renoir/internal/lazy"
	"github.com/renoir-go/renoir/interp/internal/assist"
	"github.com/renoir-go/renoir/interp/internal/catalog"
	"github.com/renoir-go/renoir/interp/internal/check"
	"github.com/renoir-go/renoir/interp/internal/vm"
)

// Completeness says whether a cell can be run as it stands.
type Completeness = assist.Completeness

// The answers of [IsComplete].
const (
	Finished   = assist.Finished   // nothing is left open
	Unfinished = assist.Unfinished // more lines must follow
	Malformed  = assist.Malformed  // no further line can mend it; running it gives the error
)

// IsComplete says whether a cell is finished. It is not while a bracket, raw
// string or comment is open, or when it ends in a dot, a comma or an operator;
// indent is then the white space to start the next line with.
func IsComplete(text string) (state Completeness, indent string) {
	return assist.IsComplete(text)
}

// A Completion offers Candidates for the bytes from Start to End of a cell.
type Completion = assist.Completion

// A Candidate is one way to finish a word: its Text, its Kind (such as
// "method" or "file"), and a Detail (its type, or a summary).
type Candidate = assist.Candidate

// Complete offers ways to finish the word that ends at cursor, a byte offset in
// text. It runs no code, and must not be called while a cell runs.
func (s *Session) Complete(text string, cursor int) (completion Completion) {
	defer recoverQuietly()
	return s.assistant().Complete(text, cursor)
}

// Inspect documents the name at cursor, a byte offset in text, or else the call
// that the cursor is in, or returns "". It must not be called while a cell runs.
func (s *Session) Inspect(text string, cursor int) string {
	defer recoverQuietly()
	return narrowTabs(s.assistant().Inspect(text, cursor))
}

// recoverQuietly gives no help rather than end the session, should half-typed code
// upset the type checker, which is made for code that parses.
func recoverQuietly() { _ = recover() }

// unknownName matches the type checker's complaints about a name, unless they already end in a hint.
var unknownName = lazy.Regexp(`^undefined: [\pL\pN_.]+$` +
	`| has no field or method [\pL\pN_]+\)$` +
	`|^unknown field \S+ in struct literal of type [^,;]+$`)

// suggestNames adds what may have been meant to the errors about unknown names.
func (s *Session) suggestNames(list check.Errors) {
	defer recoverQuietly()
	for _, e := range list[:min(len(list), mostErrors)] {
		if e.Source != nil && unknownName().MatchString(e.Message) {
			missing := s.suggestImport(e.Source.Text[e.Offset:], e.Message)
			e.Message += cmp.Or(missing, s.assistant().Suggest(e.Source.Text, e.Offset))
		}
	}
}

// suggestImport takes the text from the unknown name on.
func (s *Session) suggestImport(text, message string) string {
	name := strings.TrimPrefix(message, "undefined: ")
	if !strings.HasPrefix(text, name+".") {
		return ""
	}
	for _, path := range slices.Sorted(maps.Keys(s.importable())) {
		if strings.HasSuffix("/"+path, "/"+name) {
			return fmt.Sprintf("; import %q to have that package", path)
		}
	}
	return ""
}

func (s *Session) doc(name string) (string, error) {
	doc, err := s.assistant().Doc(name)
	return narrowTabs(doc), err
}

// narrowTabs indents code as the prompt does.
func narrowTabs(doc string) string { return strings.ReplaceAll(doc, "\t", "    ") }

func (s *Session) assistant() *assist.Assistant {
	a := &assist.Assistant{
		Catalog: s.declared(),
		Preview: func(variable *catalog.Entity) string { return preview(context.Background(), variable) },
	}
	a.Importable = sync.OnceValue(s.importable)
	manuals := map[string]string{"%require": requireManual, "%sh": shellManual}
	for _, c := range commands() {
		a.Commands = append(a.Commands, assist.Command{
			Name: c.name, Arguments: c.usage, Summary: c.summary, Manual: manuals[c.name],
		})
	}
	return a
}

// previewLimit bounds the wait for a user's String method, which may block.
const previewLimit = time.Second

func preview(ctx context.Context, variable *catalog.Entity) string {
	ctx, cancel := context.WithTimeout(ctx, previewLimit)
	defer cancel()
	summary := make(chan string, 1)
	go func() {
		defer recoverQuietly()
		vm.Enter(ctx, nil)
		summary <- present.Summary(variable.Address.Elem().Interface(), valueWidth)
	}()
	select {
	case text := <-summary:
		return text
	case <-ctx.Done():
		return "…"
	}
}
