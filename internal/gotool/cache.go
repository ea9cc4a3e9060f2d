package gotool

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/renoir-go/renoir/internal/scratch"
)

// CacheVariable names the folder under which executables are kept, in place of the user's cache folder.
const CacheVariable = "RENOIR_CACHE"

// The names in a cache start with one of these.
const (
	ProgramPrefix = "program-"
	WorkPrefix    = "work"
	treePrefix    = "tree-"
)

const (
	// inUseFor is how long after its last use another process may still be about to need an entry.
	inUseFor = time.Minute
	// abandonedAfter is the age at which a work folder must be that of a process which was killed.
	abandonedAfter = time.Hour
	// treeLife is how long the go command keeps what it has compiled from a tree that is not used.
	treeLife = 5 * 24 * time.Hour
)

// A Cache is a folder that only this user can write to, since what it holds gets run.
type Cache struct {
	name      string
	limit     int64
	temporary scratch.Folder
}

// NewCache returns a cache whose programs may take so many bytes. It touches nothing until it is opened.
func NewCache(name string, limit int64) *Cache {
	return &Cache{name: name, limit: limit, temporary: scratch.Folder{Prefix: "renoir-" + name + "-"}}
}

// Open returns the cache's folder, which is a temporary one if the usual one cannot be had.
func (c *Cache) Open() (string, error) {
	folder := c.usualFolder()
	if folder != "" && os.MkdirAll(folder, 0o700) == nil && makePrivate(folder) {
		return folder, nil
	}
	return c.temporary.Path()
}

// Close removes the folder if it is a temporary one.
func (c *Cache) Close() { c.temporary.Close() }

func (c *Cache) usualFolder() string {
	base := os.Getenv(CacheVariable)
	if base == "" {
		user, err := os.UserCacheDir()
		if err != nil {
			return ""
		}
		base = filepath.Join(user, "renoir")
	}
	folder, _ := filepath.Abs(filepath.Join(base, c.name))
	return folder
}

// makePrivate refuses a folder that others could have written to. Only its owner can change its mode.
func makePrivate(folder string) bool {
	info, err := os.Stat(folder)
	if err != nil {
		return false
	}
	return runtime.GOOS == "windows" || info.Mode().Perm()&0o022 == 0 && os.Chmod(folder, 0o700) == nil
}

// Tree returns a folder of sources, which fill makes if the cache has none under this key. Its path
// depends on the key alone, since the go command caches a package by its folder.
func (c *Cache) Tree(key string, fill func(folder string) error) (string, error) {
	folder, err := c.Open()
	if err != nil {
		return "", err
	}
	tree := filepath.Join(folder, treePrefix+key)
	if Touch(tree) {
		return tree, nil
	}
	work, err := os.MkdirTemp(folder, WorkPrefix)
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(work)
	if err := fill(work); err != nil {
		return "", err
	}
	return tree, Install(work, tree)
}

// Install moves what has been made to its place in a cache, unless another process has been quicker.
func Install(made, path string) error {
	if err := os.Rename(made, path); err != nil && !Touch(path) {
		return err
	}
	return nil
}

// Touch reports whether an entry exists, and marks it as used.
func Touch(path string) bool {
	now := time.Now()
	return os.Chtimes(path, now, now) == nil
}

// Trim removes the entries that have gone unused the longest, until the rest are
// within the limit. It spares the program that was just built.
func (c *Cache) Trim(program string) {
	folder, name := filepath.Split(program)
	for prefix, life := range map[string]time.Duration{WorkPrefix: abandonedAfter, treePrefix: treeLife} {
		for _, e := range Entries(folder, prefix) {
			if time.Since(e.ModTime()) > life {
				removeWhole(folder, e.Name())
			}
		}
	}
	all := Entries(folder, ProgramPrefix)
	slices.SortFunc(all, func(a, b os.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	var total int64
	for _, e := range all {
		total += e.Size()
		if total > c.limit && e.Name() != name && time.Since(e.ModTime()) > inUseFor {
			_ = os.Remove(filepath.Join(folder, e.Name()))
		}
	}
}

// removeWhole first takes an entry's name away, so that nobody finds half of it.
func removeWhole(folder, name string) {
	renamed := filepath.Join(folder, WorkPrefix+"-removed-"+name)
	if os.Rename(filepath.Join(folder, name), renamed) == nil {
		_ = os.RemoveAll(renamed)
	}
}

// Entries lists the files whose names start with prefix. The time of each is that of its last use.
func Entries(folder, prefix string) (found []os.FileInfo) {
	names, _ := os.ReadDir(folder)
	for _, name := range names {
		if !strings.HasPrefix(name.Name(), prefix) {
			continue
		}
		if info, err := name.Info(); err == nil {
			found = append(found, info)
		}
	}
	return found
}
