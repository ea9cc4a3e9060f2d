package kernel

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

const (
	// thisSession is the number of the only session that history knows. Clients
	// also call it 0.
	thisSession = 1
	// maxResultSize bounds what is remembered of each cell's result.
	maxResultSize = 4096
)

// history holds the numbered cells; the count of them is the execution count.
type history struct {
	entries []entry
}

type entry struct {
	number int
	code   string
	result *string
}

func (h *history) count() int { return len(h.entries) }

func (h *history) add(code string) {
	h.entries = append(h.entries, entry{number: h.count() + 1, code: code})
}

func (h *history) setResult(text string) {
	if len(text) > maxResultSize {
		text = strings.ToValidUTF8(text[:maxResultSize], "") + "…"
	}
	if text != "" {
		h.entries[h.count()-1].result = &text
	}
}

type historyRequest struct {
	Access  string `json:"hist_access_type"`
	Output  bool   `json:"output"`
	Session int    `json:"session"`
	Start   int    `json:"start"`
	Stop    int    `json:"stop"`
	N       *int   `json:"n"`
	Pattern string `json:"pattern"`
	Unique  bool   `json:"unique"`
}

func (h *history) find(_ request, q historyRequest) object {
	var found []entry
	switch q.Access {
	case "tail":
		found = latest(h.entries, q.N)
	case "range":
		found = h.between(q)
	case "search":
		found = latest(h.search(q), q.N)
	}
	rows := [][3]any{}
	for _, e := range found {
		row := [3]any{thisSession, e.number, e.code}
		if q.Output {
			row[2] = [2]*string{&e.code, e.result}
		}
		rows = append(rows, row)
	}
	return object{"status": "ok", "history": rows}
}

func latest(entries []entry, n *int) []entry {
	if n == nil {
		return entries
	}
	return entries[len(entries)-min(max(*n, 0), len(entries)):]
}

func (h *history) between(q historyRequest) []entry {
	if q.Session != 0 && q.Session != thisSession {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(h.entries), func(e entry) bool {
		return e.number < q.Start || q.Stop != 0 && e.number >= q.Stop
	})
}

// search matches whole cells against a pattern in which * and ? are wildcards.
func (h *history) search(q historyRequest) []entry {
	wildcards := strings.NewReplacer(`\\`, `\\`, `\*`, `.*`, `\?`, `.`)
	pattern, err := regexp.Compile(`(?s)^` + wildcards.Replace(regexp.QuoteMeta(cmp.Or(q.Pattern, "*"))) + `$`)
	if err != nil {
		return nil
	}
	var found []entry
	seen := map[string]bool{}
	for _, e := range slices.Backward(h.entries) {
		if pattern.MatchString(e.code) && (!q.Unique || !seen[e.code]) {
			found = append(found, e)
			seen[e.code] = true
		}
	}
	slices.Reverse(found)
	return found
}
