package fileio

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/renoir-go/renoir/engine/internal/worker/files"
)

// Find returns the files that a pattern matches, in the order of their names.
func Find(ctx context.Context, pattern string) (found []files.File, err error) {
	path := files.ExpandHome(pattern)
	names := []string{path}
	if _, err := os.Stat(path); err != nil && isGlob(path) {
		if names, err = glob(ctx, path); err != nil {
			return nil, fmt.Errorf("cannot search for %s: %w", pattern, err)
		}
		if len(names) == 0 {
			return nil, fmt.Errorf("no file matches %s%s", pattern, startingPoint(path))
		}
	}
	for _, name := range names {
		info, err := os.Stat(name)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return nil, fmt.Errorf("%w%s", files.Cannot("read", name, err), startingPoint(name))
		case err != nil:
			return nil, files.Cannot("read", name, err)
		case info.IsDir():
			return nil, fmt.Errorf("%s is a folder; for the files in it, write %s", name, filepath.Join(name, "*"))
		case !info.Mode().IsRegular():
			return nil, fmt.Errorf("%s is a pipe or a device, which each job cannot read anew; read it in a renoir.Seq", name)
		}
		absolute, err := filepath.Abs(name)
		if err != nil {
			return nil, files.Cannot("read", name, err)
		}
		found = append(found, files.File{Name: name, Path: absolute, Size: info.Size(), Modified: info.ModTime().UnixNano(), Serial: files.Serial(info)})
	}
	return found, nil
}

func isGlob(path string) bool { return strings.ContainsAny(path, "*?[") }

func startingPoint(path string) string {
	folder, err := os.Getwd()
	if err != nil || filepath.IsAbs(path) {
		return ""
	}
	return " (the working folder is " + folder + ")"
}

// glob differs from filepath.Glob as a shell does: ** stands for any folders,
// and a wildcard skips names that start with a dot. It also takes a folder that
// exists literally, such as "data [old]", and fails on one that it cannot read.
func glob(ctx context.Context, pattern string) (names []string, err error) {
	root := filepath.VolumeName(pattern)
	rest := filepath.ToSlash(pattern[len(root):])
	if strings.HasPrefix(rest, "/") {
		root += string(filepath.Separator)
	}
	err = descend(ctx, root, strings.Split(rest, "/"), &names)
	slices.Sort(names)
	return slices.Compact(names), err
}

func descend(ctx context.Context, path string, steps []string, names *[]string) error {
	info, err := os.Stat(filepath.Clean(path))
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case len(steps) == 0 && !info.IsDir():
		*names = append(*names, path)
		return nil
	case len(steps) == 0 || !info.IsDir():
		return nil
	}
	literal := filepath.Join(path, steps[0])
	if _, err := os.Lstat(literal); err == nil || !isGlob(steps[0]) {
		return descend(ctx, literal, steps[1:], names)
	}
	entries, err := os.ReadDir(filepath.Clean(path))
	if err == nil && steps[0] == "**" {
		err = descend(ctx, path, steps[1:], names)
	}
	for _, entry := range entries {
		if err != nil {
			break
		}
		var matches bool
		matches, err = filepath.Match(steps[0], entry.Name())
		switch next := filepath.Join(path, entry.Name()); {
		case !matches || entry.Name()[0] == '.' && steps[0][0] != '.':
		case steps[0] == "**" && entry.IsDir():
			err = descend(ctx, next, steps, names)
		case steps[0] != "**" || len(steps) == 1:
			err = descend(ctx, next, steps[1:], names)
		}
	}
	return err
}
