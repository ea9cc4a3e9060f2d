package repl

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"

	"github.com/renoir-go/renoir/cmd/renoir-repl/internal/editor"
	"github.com/renoir-go/renoir/cmd/renoir-repl/internal/history"
	"github.com/renoir-go/renoir/interp"
)

const banner = `Renoir for Go (%s). Tab completes, Ctrl-D leaves.
%%help lists the commands, and %%doc renoir the operators.
Try: renoir.Range(0, 5).Map(func(n int) int { return n * n })`

// prompt reads and runs cells until the user leaves.
func (f *frontEnd) prompt() int {
	number := f.link.Past.Started + 1
	switch unfinished := f.link.Unfinished; {
	case unfinished == nil && f.link.Past.Deaths == 0:
		f.say(fmt.Sprintf(banner, runtime.Version()))
	case unfinished != nil && f.run(*unfinished) == nil:
		number = f.runTyped(number)
	}
	past := history.Open(history.DefaultPath())
	lines := bufio.NewReader(os.Stdin)
	for {
		var text string
		var err error
		f.stdin.reclaim()
		if prompt := fmt.Sprintf("[%d]> ", number); f.editor != nil {
			text, err = f.editor.ReadCell(prompt, f.link, past.Cells)
		} else {
			f.stdin.lend()
			text, err = readPlainly(prompt, lines)
		}
		text = strings.TrimRight(text, " \t\n")
		switch {
		case errors.Is(err, editor.ErrCancelled):
			if text == "" {
				f.say("Ctrl-D leaves.")
			}
			continue
		case err != nil, f.means(text, "exit", "exit()", "quit", "quit()", "%exit", "%quit", ":q"):
			return succeeded
		case text == "":
			continue
		}
		if err := past.Add(text); err != nil {
			f.output.Note("history is not being saved: " + err.Error())
		}
		if f.means(text, "help", "?") {
			text = "%help"
		}
		f.place.Cells = nil
		for _, cell := range interp.SplitCells("", text) {
			f.place.Cells = append(f.place.Cells, cell.Text)
		}
		number = f.runTyped(number)
	}
}

// runTyped runs the cells that were typed at once, up to the first that fails. It returns the next cell's number.
func (f *frontEnd) runTyped(number int) int {
	for ok := true; ok && len(f.place.Cells) > 0; number++ {
		text := f.place.Cells[0]
		f.place.Cells = f.place.Cells[1:]
		ok = f.run(interp.Cell{File: fmt.Sprint("cell ", number), Line: 1, Text: text}) == nil
	}
	return number
}

// means reports whether text is one of words, which the user has not declared.
func (f *frontEnd) means(text string, words ...string) bool {
	for _, word := range words {
		if strings.TrimSpace(text) == word {
			return f.link.Inspect(word, 0) == ""
		}
	}
	return false
}

// readPlainly reads a cell with only the editing that the terminal's driver gives.
func readPlainly(prompt string, lines *bufio.Reader) (string, error) {
	text := ""
	for {
		fmt.Print(prompt)
		line, err := lines.ReadString('\n')
		if err != nil {
			fmt.Println()
			if text != "" {
				return text, editor.ErrCancelled
			}
			return "", err
		}
		text += line
		if state, _ := interp.IsComplete(text); state != interp.Unfinished {
			return text, nil
		}
		prompt = fmt.Sprintf("%*s", len(prompt), "... ")
	}
}
