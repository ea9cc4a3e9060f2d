// Package preamble lets a child process use its standard output as a channel to its parent,
// although the users' packages in it may print there as they start.
package preamble

import "io"

// mark has no byte twice, so a search for it never needs to go back.
const mark = "\x00\xff\x1e\xfe\x02\xfd"

// End is the child's first write. A failure shows in its next.
func End(stdout io.Writer) { _, _ = io.WriteString(stdout, mark) }

// Skip reads up to the End, and no further.
func Skip(output io.Reader) error {
	var next [1]byte
	for matched := 0; matched < len(mark); {
		if _, err := io.ReadFull(output, next[:]); err != nil {
			return err
		}
		switch next[0] {
		case mark[matched]:
			matched++
		case mark[0]:
			matched = 1
		default:
			matched = 0
		}
	}
	return nil
}
