package build

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/renoir-go/renoir/engine/internal/op"
	"github.com/renoir-go/renoir/internal/gotool"
)

// storagePackages register the compressions and encodings. A program links only those that its job's files need.
var storagePackages = []string{
	internalPath + "files/charset",
	internalPath + "files/compressed",
	internalPath + "files/compressed/unxz",
	internalPath + "files/compressed/unzstd",
}

// ForAnyFiles returns a program that also serves if its job is given files that are stored in another way.
func (p Program) ForAnyFiles() Program {
	if slices.Contains(p.Instances, op.Read.Name()) && slices.Contains(p.Packages, internalPath+"files") {
		p.Packages = slices.Concat(p.Packages, storagePackages)
	}
	return p
}

// CopyTo puts a program into a folder that is to become a Builder's Packed files.
// There its name leaves Go's version out, since the machine that runs it may have any Go, or none.
func (e Executable) CopyTo(folder string) error {
	name := filepath.Base(e.Path)
	target := filepath.Join(folder, name[:strings.LastIndexByte(name, '-')])
	if gotool.Touch(target) {
		return nil
	}
	program, err := os.ReadFile(e.Path)
	if err != nil {
		return err
	}
	return install(program, target)
}

// findPacked returns the path of a packed program that does all that p does, or "" if there is none.
func (b *Builder) findPacked(folder string, p Program, platform Platform) (string, error) {
	if b.Packed == nil {
		return "", nil
	}
	path, err := b.unpack(folder, p.ForAnyFiles().name(platform), platform)
	if path != "" || err != nil {
		return path, err
	}
	return b.unpack(folder, p.name(platform), platform)
}

// unpack puts a packed program into the cache's folder. It returns its path, or "" if there is none of that name.
func (b *Builder) unpack(folder, name string, platform Platform) (string, error) {
	path := filepath.Join(folder, name+"-packed")
	if platform.OS == "windows" {
		path += ".exe"
	}
	if gotool.Touch(path) {
		return path, nil
	}
	program, err := fs.ReadFile(b.Packed, name)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	if err == nil {
		err = install(program, path)
	}
	if err != nil {
		return "", fmt.Errorf("its program cannot be unpacked: %w", err)
	}
	b.cache.Trim(path)
	return path, nil
}

// install lets nobody see half of a program.
func install(program []byte, path string) error {
	work, err := os.MkdirTemp(filepath.Dir(path), gotool.WorkPrefix)
	if err != nil {
		return err
	}
	defer os.RemoveAll(work)
	made := filepath.Join(work, outputName)
	if err := writeExecutable(made, program); err != nil {
		return err
	}
	return gotool.Install(made, path)
}
