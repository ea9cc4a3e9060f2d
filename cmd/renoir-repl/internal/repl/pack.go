package repl

import (
	"bufio"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"sync"

	"github.com/renoir-go/renoir/cmd/renoir-repl/internal/packed"
	"github.com/renoir-go/renoir/internal/common/oserror"
	"github.com/renoir-go/renoir/internal/replace"
	"github.com/renoir-go/renoir/internal/scratch"
	"github.com/renoir-go/renoir/interp"
)

// A packing takes a script through two sessions. The first checks it, and so reads all that it loads, and ends
// in an executable with all that it requires. The second is the rehearsal. It runs in that executable from its
// first cell on, as the packed script will, so its jobs have the same programs.
type packing struct {
	mu         sync.Mutex
	script     packed.Script
	executable string // of the latest session
	programs   string // the folder in which the rehearsal leaves them; empty during the check
}

// pack returns the exit status.
func (p *parent) pack() int {
	out, file := p.options.pack, p.options.file
	cells, err := interp.ReadScript(file)
	if err != nil {
		return complain(err)
	}
	k := &packing{script: packed.Script{Version: version(), Cells: cells, Loads: map[interp.Load][]interp.Cell{}}}
	p.packing = k
	if status := p.run(scriptOf(cells), ""); status != succeeded {
		complain(fmt.Errorf("%s was not written, and no cell has run", out))
		return status
	}
	executable, err := os.ReadFile(k.executable)
	if err != nil {
		return complain(err)
	}
	staged, err := k.stage(out)
	if err != nil {
		return complain(fmt.Errorf("cannot write %s: %w", out, oserror.Cause(err)))
	}
	defer staged.Discard()
	folder := scratch.Folder{Prefix: "renoir-pack-"}
	defer folder.Close()
	k.programs, err = folder.MakeInside("programs")
	if err != nil {
		return complain(err)
	}

	if status := p.run(scriptOf(cells), k.executable); status != succeeded {
		complain(fmt.Errorf("%s was not written, since the rehearsal has failed", out))
		return status
	}
	if err := k.write(staged, executable); err != nil {
		return complain(fmt.Errorf("cannot write %s: %w", out, oserror.Cause(err)))
	}
	programs, _ := os.ReadDir(k.programs)
	tell(fmt.Sprintf("note: packed %s into %s, with its compiled programs (%d)\n", file, out, len(programs)))
	return succeeded
}

// sources describes the files that the script's text comes from.
func (k *packing) sources() (files []fs.FileInfo) {
	for _, cells := range append(slices.Collect(maps.Values(k.script.Loads)), k.script.Cells) {
		if len(cells) == 0 {
			continue
		}
		if info, err := os.Stat(cells[0].Path); err == nil {
			files = append(files, info)
		}
	}
	return files
}

// stage starts the file, so that a wrong path shows before the rehearsal. Only those
// get to read it who can read the sources, since those may hold a token.
func (k *packing) stage(out string) (*replace.Staged, error) {
	old, _ := os.Stat(out) // there may be none
	allowed := fs.ModePerm
	for _, source := range k.sources() {
		if old != nil && os.SameFile(old, source) {
			return nil, errors.New("it is a part of the script")
		}
		allowed &= source.Mode() | 0o700
	}
	staged, err := replace.Stage(out)
	if err != nil {
		return nil, err
	}
	if info, err := staged.File.Stat(); err == nil && info.Mode().IsRegular() {
		mode := info.Mode() & allowed & 0o666
		_ = staged.File.Chmod(mode | mode&0o444>>2) // some file systems have no permissions
	}
	return staged, nil
}

func (k *packing) write(staged *replace.Staged, executable []byte) error {
	w := bufio.NewWriter(staged.File)
	if err := packed.Write(w, executable, k.script, os.DirFS(k.programs)); err != nil {
		return err
	}
	for _, step := range []func() error{w.Flush, staged.Finish, staged.Commit} {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

// Rehearsal is told a session's executable. It replies with the folder for the programs, or "" during the check.
func (s scriptService) Rehearsal(executable string, programs *string) error {
	s.packing.mu.Lock()
	defer s.packing.mu.Unlock()
	s.packing.executable, *programs = executable, s.packing.programs
	return nil
}

// Load reads each file once, so that what is packed is what was rehearsed.
func (s scriptService) Load(load interp.Load, cells *[]interp.Cell) (err error) {
	s.packing.mu.Lock()
	defer s.packing.mu.Unlock()
	loads := s.packing.script.Loads
	if known, ok := loads[load]; ok {
		*cells = known
		return nil
	}
	*cells, err = load.Read()
	if err == nil {
		loads[load] = *cells
	}
	return err
}

// joinPacking gives a session its part in a packing.
func (f *frontEnd) joinPacking(config *interp.Config) error {
	executable, err := os.Executable()
	if err != nil {
		return err
	}
	if err := f.link.Call("Rehearsal", executable, &config.Programs.Rehearsal); err != nil {
		return err
	}
	config.Load = func(load interp.Load) (cells []interp.Cell, err error) {
		err = f.link.Call("Load", load, &cells)
		return cells, err
	}
	config.Linked = config.Programs.Rehearsal != ""
	if !config.Linked {
		config.Check = f.reportError
	}
	return nil
}

// configurePacked has a session take all from the archive.
func configurePacked(config *interp.Config, archive *packed.Archive) {
	config.Linked, config.Programs.Packed = true, archive.Programs
	config.Load = func(load interp.Load) ([]interp.Cell, error) {
		cells, ok := archive.Loads[load]
		if !ok {
			return nil, errors.New("it was not packed")
		}
		return cells, nil
	}
}
