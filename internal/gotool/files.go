package gotool

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
)

// Files holds the contents of files by their paths.
type Files map[string][]byte

// Digest identifies the files, together with some other inputs.
func (files Files) Digest(more ...string) string {
	h := sha256.New()
	fmt.Fprintln(h, more)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		fmt.Fprintln(h, name, len(files[name]))
		h.Write(files[name])
	}
	return hex.EncodeToString(h.Sum(nil)[:16])
}

// Write puts files with relative paths into a folder.
func (files Files) Write(folder string) error {
	for name, content := range files {
		path := filepath.Join(folder, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return err
		}
		if err := os.WriteFile(path, content, 0o600); err != nil {
			return err
		}
	}
	return nil
}

const overlayName = "overlay.json"

// OverlayFlag makes a go command that runs in a folder see what WriteOverlay has put there.
const OverlayFlag = "-overlay=" + overlayName

// WriteOverlay stores files with absolute paths in a work folder, in the place of any that are at those paths.
// The go command does not see a file whose content is nil.
func (files Files) WriteOverlay(work string) error {
	stored, replace := Files{}, map[string]string{}
	for path, content := range files {
		replace[path] = ""
		if content != nil {
			name := "_" + strconv.Itoa(len(stored)) + filepath.Ext(path)
			stored[name], replace[path] = content, filepath.Join(work, name)
		}
	}
	overlay, err := json.Marshal(struct{ Replace map[string]string }{replace})
	if err != nil {
		return err
	}
	stored[overlayName] = overlay
	return stored.Write(work)
}
