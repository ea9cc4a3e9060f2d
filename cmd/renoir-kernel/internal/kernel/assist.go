package kernel

import (
	"cmp"
	"unicode/utf8"

	"github.com/renoir-go/renoir/cmd/renoir-kernel/internal/session"
	"github.com/renoir-go/renoir/internal/lex"
	"github.com/renoir-go/renoir/interp"
)

// cursorRequest counts in code points, where the session counts in bytes.
type cursorRequest struct {
	Code   string `json:"code"`
	Cursor *int   `json:"cursor_pos"`
}

func (c cursorRequest) query() session.Query {
	if c.Cursor != nil {
		points := 0
		for offset := range c.Code {
			if points >= *c.Cursor {
				return session.Query{Text: c.Code, Cursor: offset}
			}
			points++
		}
	}
	return session.Query{Text: c.Code, Cursor: len(c.Code)}
}

func (c cursorRequest) codePoints(offset int) int {
	return utf8.RuneCountInString(c.Code[:min(max(offset, 0), len(c.Code))])
}

func (k *Kernel) complete(_ request, c cursorRequest) object {
	completion := k.session.Complete(c.query())
	start, end := c.codePoints(completion.Start), c.codePoints(completion.End)
	matches, types := []string{}, []object{}
	for _, candidate := range completion.Candidates {
		matches = append(matches, candidate.Text)
		types = append(types, object{
			"start": start, "end": end, "text": candidate.Text, "type": candidate.Kind, "signature": candidate.Detail,
		})
	}
	return object{
		"status":       "ok",
		"matches":      matches,
		"cursor_start": start,
		"cursor_end":   end,
		"metadata":     object{"_jupyter_types_experimental": types},
	}
}

func (k *Kernel) inspect(_ request, c cursorRequest) object {
	data := object{}
	doc := k.session.Inspect(c.query())
	if doc != "" {
		data["text/plain"] = doc
	}
	return object{"status": "ok", "found": doc != "", "data": data, "metadata": object{}}
}

func (k *Kernel) checkComplete(_ request, c cursorRequest) object {
	if _, ok := lex.HelpRequest(c.Code); ok {
		return object{"status": "complete"}
	}
	switch state, indent := interp.IsComplete(c.Code); state {
	case interp.Unfinished:
		return object{"status": "incomplete", "indent": indent}
	case interp.Malformed:
		return object{"status": "invalid"}
	}
	return object{"status": "complete"}
}

func (k *Kernel) page(name string) object {
	doc := cmp.Or(k.session.Inspect(session.Query{Text: name, Cursor: len(name)}), "nothing is called "+name)
	return object{"source": "page", "data": object{"text/plain": doc}, "start": 0}
}
