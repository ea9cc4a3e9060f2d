package repl

import (
	"bufio"
	"errors"
	"io"
	"os"
	"strings"
	"sync/atomic"

	"github.com/renoir-go/renoir/internal/supervise"
	"github.com/renoir-go/renoir/interp"
)

// A script delivers each cell as soon as its end has been read, so that another
// program can pipe cells in and wait for their results.
type script struct {
	piped bool // it is read from standard input
	cells chan interp.Cell
	err   atomic.Pointer[error]
}

func openScript(o options) (*script, error) {
	switch {
	case o.archive != nil:
		return scriptOf(o.archive.Cells), nil
	case o.code != nil:
		return scriptOf(interp.SplitCells(fromFlag, *o.code)), nil
	case o.file != "":
		cells, err := interp.ReadScript(o.file)
		return scriptOf(cells), err
	}
	return pipedScript(), nil
}

func scriptOf(cells []interp.Cell) *script {
	s := &script{cells: make(chan interp.Cell, len(cells))}
	for _, cell := range cells {
		s.cells <- cell
	}
	close(s.cells)
	return s
}

func pipedScript() *script {
	s := &script{piped: true, cells: make(chan interp.Cell)}
	go func() {
		defer close(s.cells)
		if err := s.split(bufio.NewReader(os.Stdin)); err != nil {
			s.err.Store(&err)
		}
	}()
	return s
}

// A scriptService hands a child one cell at a time, so that no unread cell dies with it.
type scriptService struct {
	script  *script
	child   *supervise.Child
	packing *packing
}

// NextCell fails at the script's end.
func (s scriptService) NextCell(_ supervise.Nothing, next *interp.Cell) error {
	select {
	case cell, more := <-s.script.cells:
		if more {
			*next = cell
			return nil
		}
	case <-s.child.Done():
	}
	return io.EOF
}

// failure returns the error that cut the script short, if any.
func (s *script) failure() error {
	if s == nil || s.err.Load() == nil {
		return nil
	}
	return *s.err.Load()
}

func (s *script) split(text *bufio.Reader) error {
	var pending strings.Builder
	before := 0 // the number of lines before pending
	for number := 1; ; number++ {
		line, err := text.ReadString('\n')
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		pending.WriteString(line)
		if err != nil || strings.Contains(line, "%%") && endsInSeparator(pending.String()) {
			for _, cell := range interp.SplitCells(fromStdin, pending.String()) {
				cell.Line += before
				s.cells <- cell
			}
			pending.Reset()
			before = number
		}
		if err != nil {
			return nil
		}
	}
}

// endsInSeparator reports whether a further line would start a cell.
func endsInSeparator(text string) bool {
	const further = "_"
	cells := interp.SplitCells("", text+further)
	return len(cells) > 0 && strings.TrimSpace(cells[len(cells)-1].Text) == further
}
