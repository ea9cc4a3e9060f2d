package fileio

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/renoir-go/renoir/engine/internal/bucket"
	"github.com/renoir-go/renoir/engine/internal/worker/files"
)

// Find returns the files that a pattern matches, in the order of their names, and notes on what it has left out.
func Find(ctx context.Context, pattern string) (found []files.File, notes []string, err error) {
	if bucket.IsAddress(pattern) {
		found, err = findRemote(ctx, pattern)
		return found, nil, err
	}
	path := files.ExpandHome(pattern)
	s := search{ctx: ctx}
	info, err := os.Stat(path)
	switch {
	case err == nil && info.IsDir():
		s.folders = []string{path}
	case err == nil || !isGlob(path):
		s.names = []string{path}
	default:
		if err := s.glob(path); err != nil {
			return nil, nil, fmt.Errorf("cannot search for %s: %w", pattern, err)
		}
	}
	if len(s.names) > 0 && len(s.folders) > 0 {
		notes = append(notes, fmt.Sprintf("%s matches files, so the folders that it matches too, such as %s, "+
			"are left out", pattern, s.folders[0]))
		s.folders = nil
	}
	for _, folder := range s.folders {
		if err := s.gather(folder, nil); err != nil {
			return nil, nil, fmt.Errorf("cannot search %s: %w", folder, err)
		}
	}
	if len(s.names) == 0 && len(s.folders) == 1 {
		return nil, nil, fmt.Errorf("the folder %s has no files, but for any under names that start with _ or a dot",
			s.folders[0])
	} else if len(s.names) == 0 {
		return nil, nil, fmt.Errorf("no file matches %s%s", pattern, startingPoint(path))
	}
	slices.Sort(s.names)
	for _, name := range slices.Compact(s.names) {
		f, err := describe(name)
		err = cmp.Or(err, ctx.Err())
		if err != nil {
			return nil, nil, err
		}
		found = append(found, f)
	}
	return found, notes, nil
}

// describe returns a local file as it is now.
func describe(name string) (files.File, error) {
	info, err := os.Stat(name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return files.File{}, fmt.Errorf("%w%s", files.Cannot("read", name, err), startingPoint(name))
	case err != nil:
		return files.File{}, files.Cannot("read", name, err)
	case !info.Mode().IsRegular():
		return files.File{}, fmt.Errorf("%s is a pipe or a device, which each job cannot read anew; "+
			"read it in a renoir.Seq", name)
	}
	absolute, err := filepath.Abs(name)
	if err != nil {
		return files.File{}, files.Cannot("read", name, err)
	}
	file, err := os.Open(name)
	if err != nil {
		return files.File{}, files.Cannot("read", name, err)
	}
	defer file.Close()
	return files.File{
		Name: name, Path: absolute, Size: info.Size(), Modified: info.ModTime().UnixNano(),
		Serial: files.Serial(info), Sample: files.Sample(file, info.Size()), Partition: partitionOf(name),
	}, nil
}

// partitionOf returns the columns that a path's folders give, as Hive, Spark and DuckDB write them.
func partitionOf(name string) (columns []files.Constant) {
	for folder := range strings.SplitSeq(filepath.ToSlash(filepath.Dir(name)), "/") {
		key, value, ok := strings.Cut(folder, "=")
		if !ok || key == "" {
			continue
		}
		c := files.Constant{Name: unescape(key), Text: unescape(value),
			Missing: value == "__HIVE_DEFAULT_PARTITION__" || value == "NULL"}
		columns = append(slices.DeleteFunc(columns, func(outer files.Constant) bool { return outer.Name == c.Name }), c)
	}
	return columns
}

func unescape(text string) string {
	if plain, err := url.PathUnescape(text); err == nil {
		return plain
	}
	return text
}

func isGlob(path string) bool { return strings.ContainsAny(path, "*?[") }

func startingPoint(path string) string {
	folder, err := os.Getwd()
	if err != nil || filepath.IsAbs(path) {
		return ""
	}
	return " (the working folder is " + folder + ")"
}

// A search collects the files and the folders that match.
type search struct {
	ctx            context.Context
	names, folders []string
}

// gather adds the files under a folder, which lies inside the outer ones.
func (s *search) gather(folder string, outer []fs.FileInfo) error {
	entries, err := os.ReadDir(folder)
	err = cmp.Or(err, s.ctx.Err())
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if first := entry.Name()[0]; first == '_' || first == '.' {
			continue
		}
		path := filepath.Join(folder, entry.Name())
		info, err := os.Stat(path)
		switch {
		case err != nil:
			return err
		case !info.IsDir():
			s.names = append(s.names, path)
		case slices.ContainsFunc(outer, func(other fs.FileInfo) bool { return os.SameFile(info, other) }):
			return fmt.Errorf("%s links to a folder that it lies in", path)
		default:
			if err := s.gather(path, append(outer, info)); err != nil {
				return err
			}
		}
	}
	return nil
}

// glob differs from filepath.Glob as a shell does: ** stands for any folders,
// and a wildcard skips names that start with a dot. It also takes a folder that
// exists literally, such as "data [old]", and fails on one that it cannot read.
func (s *search) glob(pattern string) error {
	root := filepath.VolumeName(pattern)
	rest := filepath.ToSlash(pattern[len(root):])
	if strings.HasPrefix(rest, "/") {
		root += string(filepath.Separator)
	}
	err := s.descend(root, strings.Split(rest, "/"))
	if strings.Contains(rest, "**") && len(s.names) > 0 {
		s.folders = nil // ** has gone into them, so they have not been left out
	}
	return err
}

func (s *search) descend(path string, steps []string) error {
	info, err := os.Stat(filepath.Clean(path))
	switch {
	case s.ctx.Err() != nil:
		return s.ctx.Err()
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case len(steps) == 0 && info.IsDir():
		s.folders = append(s.folders, path)
		return nil
	case len(steps) == 0:
		s.names = append(s.names, path)
		return nil
	case !info.IsDir():
		return nil
	}
	literal := filepath.Join(path, steps[0])
	if _, err := os.Lstat(literal); err == nil || !isGlob(steps[0]) {
		return s.descend(literal, steps[1:])
	}
	entries, err := os.ReadDir(filepath.Clean(path))
	if err == nil && steps[0] == "**" && len(steps) > 1 {
		err = s.descend(path, steps[1:])
	}
	for _, entry := range entries {
		if err != nil {
			break
		}
		var matches bool
		matches, err = filepath.Match(steps[0], entry.Name())
		switch next := filepath.Join(path, entry.Name()); {
		case !matches || bucket.IsHidden(entry.Name()) && steps[0][0] != entry.Name()[0]:
		case steps[0] == "**" && entry.IsDir():
			err = s.descend(next, steps)
		case steps[0] != "**" || len(steps) == 1:
			err = s.descend(next, steps[1:])
		}
	}
	return err
}
