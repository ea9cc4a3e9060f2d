package view

import (
	"strings"

	"github.com/mattn/go-runewidth"
)

// Columns measures text. Characters of ambiguous width, such as box lines, count as
// one column in every locale, so that the same value always gives the same text.
var Columns = &runewidth.Condition{StrictEmojiNeutral: true}

// Wrap breaks the lines of plain text that are wider than width, between words where it can.
// Width 0 sets no limit.
func Wrap(text string, width int) []string {
	var rows []string
	for line := range strings.SplitSeq(text, "\n") {
		for {
			head := Columns.Truncate(line, width, "")
			if head == line || head == "" {
				break
			}
			space := strings.LastIndexByte(line[:len(head)+1], ' ')
			if space > 0 && strings.TrimSpace(line[:space]) != "" {
				head = line[:space]
			}
			rows = append(rows, head)
			line = strings.TrimPrefix(line[len(head):], " ")
		}
		rows = append(rows, line)
	}
	return rows
}
