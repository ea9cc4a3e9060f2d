package journal

import (
	"slices"
	"strings"
)

// A Finding says why a name is, or was, out of date.
type Finding struct {
	Name string
	// Cause says what changed and where.
	Cause string
	// Through is the name by which a cell gets to this one, if it does not name it.
	Through string
}

// These mark the causes that running a statement again cannot remove.
const (
	noLongerCompiles = "it no longer compiles"
	neverSet         = " did not get its value at "
)

// DoesNotCompile words a compiler's message as the reason why something cannot follow an edit.
func DoesNotCompile(message string) string { return noLongerCompiles + " (" + message + ")" }

const notKept = "it could not be kept when "

// NotKept words the reason why a variable has lost its value in a change of process.
func NotKept(when, obstacle string) string { return notKept + when + ", as " + obstacle }

// plural rewords a cause for several names.
var plural = strings.NewReplacer(
	noLongerCompiles, "they no longer compile",
	"making it again ", "making them again ",
	notKept, "they could not be kept when ",
	", as it holds ", ", as each holds ",
	", as its type is gone", ", as their types are gone",
	", as its type or its code has changed", ", as their types or their code have changed",
	", as a goroutine was using it", ", as a goroutine was using them",
)

// A Report is a list of findings.
type Report []Finding

func (r Report) with(f Finding) Report {
	if f.Cause == "" {
		return r
	}
	return append(r, f)
}

// Without returns the findings that other does not have.
func (r Report) Without(other Report) Report {
	known := map[[2]string]bool{}
	for _, f := range other {
		known[[2]string{f.Name, f.Cause}] = true
	}
	return slices.DeleteFunc(slices.Clone(r), func(f Finding) bool { return known[[2]string{f.Name, f.Cause}] })
}

// byCause groups the findings, in their order.
func (r Report) byCause() []Report {
	var groups []Report
	for _, f := range r {
		i := slices.IndexFunc(groups, func(group Report) bool {
			return group[0].Cause == f.Cause && group[0].Through == f.Through
		})
		if i < 0 {
			groups, i = append(groups, nil), len(groups)
		}
		groups[i] = append(groups[i], f)
	}
	return groups
}

// Names joins the names as a sentence would.
func (r Report) Names() string {
	var names []string
	for _, f := range r {
		if !slices.Contains(names, f.Name) {
			names = append(names, f.Name)
		}
	}
	if last := len(names) - 1; last > 0 {
		return strings.Join(names[:last], ", ") + " and " + names[last]
	}
	return strings.Join(names, "")
}

func (r Report) inflect(one, several string) string {
	if slices.ContainsFunc(r, func(f Finding) bool { return f.Name != r[0].Name }) {
		return several
	}
	return one
}

// StaleNotes returns a note for each cause.
func (r Report) StaleNotes() []string {
	var notes []string
	for _, group := range r.byCause() {
		note, cause := group.Names(), group[0].Cause
		if through := group[0].Through; through != "" {
			note = through + " uses " + note + ", which"
		}
		note += group.inflect(" is stale: "+cause, " are stale: "+plural.Replace(cause))
		if !strings.Contains(cause, noLongerCompiles) && !strings.Contains(cause, neverSet) {
			note += "; %rerun makes " + group.inflect("it", "them") + " again"
		}
		notes = append(notes, note)
	}
	return notes
}

// FollowNotes returns a note for each cause.
func (r Report) FollowNotes() []string {
	var notes []string
	for _, group := range r.byCause() {
		notes = append(notes, group.Names()+group.inflect(" was", " were")+" made again: "+group[0].Cause)
	}
	return notes
}
