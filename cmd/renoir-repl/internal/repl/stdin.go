package repl

import (
	"os"
	"time"
)

// A cellInput is the terminal as cells read it. An interrupted cell can leave a
// read behind that would take the next keys from the prompt, so cells get the
// terminal opened anew, in a way that lets reads be called off.
type cellInput struct{ file *os.File }

// openCellInput replaces os.Stdin, if that is a terminal and the system allows.
func openCellInput() *cellInput {
	file := reopenTerminal()
	if file == nil {
		return &cellInput{}
	}
	if file.SetReadDeadline(time.Time{}) != nil {
		file.Close()
		return &cellInput{}
	}
	os.Stdin = file // readline keeps the original
	return &cellInput{file}
}

// lend lets cells read.
func (in *cellInput) lend() {
	if in.file != nil {
		keepPollable(in.file)
		_ = in.file.SetReadDeadline(time.Time{}) // a cell may have closed it
	}
}

// reclaim ends the reads that are under way, and makes later ones fail.
func (in *cellInput) reclaim() {
	if in.file != nil {
		_ = in.file.SetReadDeadline(time.Unix(1, 0))
	}
}
