package rowtype

import (
	"fmt"
	"reflect"
	"strings"
	"unicode"

	"github.com/renoir-go/renoir/internal/common/gotype"
)

// Match returns the columns that fit a field's name best: those with that very
// name, else those that are equal once folded, else those with the same letters
// and digits, such as "Price ($)" for Price.
func Match(name string, columns []string) (found []int) {
	for i, column := range columns {
		if column == name {
			found = append(found, i)
		}
	}
	if len(found) > 0 {
		return found
	}
	for _, simplify := range []func(string) string{strings.TrimSpace, Fold, lettersAndDigits} {
		want := simplify(name)
		for i, column := range columns {
			if want != "" && simplify(column) == want {
				found = append(found, i)
			}
		}
		if len(found) > 0 {
			break
		}
	}
	return found
}

// Match is the function Match for the field's Name, or else its Plain one.
func (f *Field) Match(columns []string) []int {
	found := Match(f.Name, columns)
	if len(found) == 0 && f.Plain != f.Name {
		return Match(f.Plain, columns)
	}
	return found
}

// MatchAll returns the columns that fit a name in which * stands for any text. Case does not count.
func MatchAll(pattern string, columns []string) (found []int) {
	pieces := strings.Split(strings.ToLower(pattern), "*")
	for i, column := range columns {
		rest, fits := strings.CutPrefix(strings.ToLower(column), pieces[0])
		for j := 1; fits && j < len(pieces)-1; j++ {
			_, rest, fits = strings.Cut(rest, pieces[j])
		}
		if fits && strings.HasSuffix(rest, pieces[len(pieces)-1]) {
			found = append(found, i)
		}
	}
	return found
}

func lettersAndDigits(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}

// NoColumn returns the error for a field that matches none of a file's columns or keys.
func NoColumn(file string, row reflect.Type, f Field, tag string, columns []string) error {
	const most = 100
	noun := "column"
	if tag == "json" {
		noun = "key"
	}
	var names []string
	for _, column := range columns[:min(len(columns), most)] {
		names = append(names, fmt.Sprintf("%.60q", column))
	}
	if len(columns) > most {
		names = append(names, fmt.Sprintf("and %d more", len(columns)-most))
	}
	wanted := ""
	if f.Name != f.GoName {
		wanted = fmt.Sprintf(" %q", f.Name)
	}
	return fmt.Errorf("%s has no %s%s for the field %s of %s; its %ss are %s. Name one with the tag `%s:\"name\"`, "+
		"or leave the field out with `%[8]s:\"-\"`",
		file, noun, wanted, f.GoName, gotype.Name(row), noun, strings.Join(names, ", "), tag)
}
