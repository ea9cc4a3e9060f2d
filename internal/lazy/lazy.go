// Package lazy puts off work that would otherwise delay every start of the program.
package lazy

import (
	"regexp"
	"sync"
)

// Regexp is regexp.MustCompile at the first call of its result.
// It pays for patterns that are long, or that have classes of Unicode letters.
func Regexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}
