package rowtype

import (
	"fmt"
	"reflect"
	"strings"
	"unicode"

	"github.com/renoir-go/renoir/engine/internal/worker/files"
)

// Match returns the columns that fit a field's name best: those with that very
// name, else those that are equal once folded, else those with the same letters
// and digits, such as "Price ($)" for Price.
func Match(name string, columns []string) (found []int) {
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
		names = append(names, files.Quote(column))
	}
	if len(columns) > most {
		names = append(names, fmt.Sprintf("and %d more", len(columns)-most))
	}
	wanted := ""
	if f.Name != f.GoName {
		wanted = fmt.Sprintf(" %q", f.Name)
	}
	return fmt.Errorf("%s has no %s%s for the field %s of %s; its %ss are %s. Name one with the tag `%s:\"name\"`, or leave the field out with `%[8]s:\"-\"`",
		file, noun, wanted, f.GoName, TypeName(row), noun, strings.Join(names, ", "), tag)
}
