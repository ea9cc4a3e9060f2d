package crash

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/renoir-go/renoir/internal/lazy"
	"github.com/renoir-go/renoir/internal/linkage"
)

var (
	// The interpreter labels each goroutine with the place that it has reached.
	// Go 1.26 quotes the key, and 1.27 does not.
	label      = lazy.Regexp(`\{"?at"?: ("(?:[^"\\]|\\.)+")\}`)
	labelText  = lazy.Regexp(`^(.+?):(\d+)(?::(\d+))?$`)
	bundleLine = lazy.Regexp(regexp.QuoteMeta(linkage.SourceFile) + `:(\d+)`)
)

// stackAtFault returns a report's first goroutine, with its header.
func stackAtFault(report string) string {
	_, stacks, _ := strings.Cut(report, stackStart)
	first, _, _ := strings.Cut(stacks, stackStart)
	return first
}

// Position returns the place in a cell at which interpreted code crashed, or else the zero Position.
func Position(report string) linkage.Position {
	header, _, _ := strings.Cut(stackAtFault(report), "\n")
	quoted := label().FindStringSubmatch(header)
	if quoted == nil {
		return linkage.Position{}
	}
	text, _ := strconv.Unquote(quoted[1])
	parts := labelText().FindStringSubmatch(text)
	if parts == nil || parts[1] == linkage.SourceFile {
		return linkage.Position{}
	}
	line, _ := strconv.Atoi(parts[2])
	column, _ := strconv.Atoi(parts[3])
	return linkage.Position{File: parts[1], Line: line, Column: column}
}

// BundleLines returns the lines of a job's bundle through which compiled code came to crash, innermost first.
func BundleLines(report string) []int {
	var lines []int
	for _, match := range bundleLine().FindAllStringSubmatch(stackAtFault(report), -1) {
		line, _ := strconv.Atoi(match[1])
		lines = append(lines, line)
	}
	return lines
}
