// Package lazy puts off work that would otherwise delay every start of the program.
package lazy

import (
	"regexp"
	"sync"
)

// Regexp is regexp.MustCompile at the first call of its result.
func Regexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}
