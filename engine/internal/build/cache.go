package build

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/renoir-go/renoir/internal/scratch"
)

// CacheVariable names the folder under which programs are kept, in place of the user's cache folder.
const CacheVariable = "RENOIR_CACHE"

const (
	cacheLimit = 512 << 20 // bytes; a program has about 3 MB

	programPrefix = "program-"
	workPrefix    = "work"

	// inUseFor is how long after its last use another process may still be about to need an entry.
	inUseFor = time.Minute
	// abandonedAfter is the age at which a work folder must be that of a process which was killed.
	abandonedAfter = time.Hour
)

// A cache is a folder that only this user can write to, since what it holds gets run.
type cache struct {
	limit     int64
	temporary scratch.Folder
}

// open falls back on a temporary folder if the usual one cannot be had.
func (c *cache) open() (string, error) {
	folder := usualFolder()
	if folder != "" && os.MkdirAll(folder, 0o700) == nil && makePrivate(folder) {
		return folder, nil
	}
	return c.temporary.Path()
}

func usualFolder() string {
	base := os.Getenv(CacheVariable)
	if base == "" {
		user, err := os.UserCacheDir()
		if err != nil {
			return ""
		}
		base = filepath.Join(user, "renoir")
	}
	folder, _ := filepath.Abs(filepath.Join(base, "jobs"))
	return folder
}

// makePrivate refuses a folder that others could have written to. Only its owner can change its mode.
func makePrivate(folder string) bool {
	info, err := os.Stat(folder)
	return err == nil && (runtime.GOOS == "windows" || info.Mode().Perm()&0o022 == 0 && os.Chmod(folder, 0o700) == nil)
}

// touch reports whether an entry exists, and marks it as used.
func touch(path string) bool {
	now := time.Now()
	return os.Chtimes(path, now, now) == nil
}

// trim removes the entries that have gone unused the longest, until the rest are
// within the limit. It spares the program that was just built.
func (c *cache) trim(program string) {
	folder, name := filepath.Split(program)
	for _, e := range entries(folder, workPrefix) {
		if time.Since(e.ModTime()) > abandonedAfter {
			_ = os.RemoveAll(filepath.Join(folder, e.Name()))
		}
	}
	all := entries(folder, programPrefix)
	slices.SortFunc(all, func(a, b os.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	var total int64
	for _, e := range all {
		total += e.Size()
		if total > c.limit && e.Name() != name && time.Since(e.ModTime()) > inUseFor {
			_ = os.Remove(filepath.Join(folder, e.Name()))
		}
	}
}

// entries lists the files whose names start with prefix. The time of each is that of its last use.
func entries(folder, prefix string) (found []os.FileInfo) {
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
