// Package kernelspec tells Jupyter how to start the kernel.
package kernelspec

import (
	"cmp"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/renoir-go/renoir/internal/lazy"
)

// ConnectionFile stands, in a command, for the file that Jupyter writes.
const ConnectionFile = "{connection_file}"

//go:embed logo.svg
var logo []byte

// validName is what Jupyter accepts; it reads names as lower case.
var validName = lazy.Regexp(`^[a-z0-9][a-z0-9._-]*$`)

// A Spec is one entry in Jupyter's list of kernels.
type Spec struct {
	Name        string
	DisplayName string
	Command     []string
	// Env is added to Jupyter's environment, whose variables it may quote as ${NAME}.
	Env map[string]string
}

// Install writes the spec, replacing one of the same name, and returns its
// folder. That is under prefix or, if prefix is empty, among the user's own.
func Install(spec Spec, prefix string) (string, error) {
	if !validName().MatchString(spec.Name) {
		return "", fmt.Errorf("%q cannot name a kernel: "+
			"use lower-case letters, digits, dots, hyphens and underscores", spec.Name)
	}
	data := filepath.Join(prefix, "share", "jupyter")
	if prefix == "" {
		var err error
		data, err = userData(runtime.GOOS, os.Getenv)
		if err != nil {
			return "", err
		}
	}
	text, err := json.MarshalIndent(map[string]any{
		"argv":           spec.Command,
		"display_name":   spec.DisplayName,
		"env":            spec.Env,
		"language":       "go",
		"interrupt_mode": "message",
		"metadata":       map[string]bool{"debugger": false},
	}, "", "  ")
	if err != nil {
		return "", err
	}
	folder := filepath.Join(data, "kernels", spec.Name)
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return "", err
	}
	if err := os.WriteFile(filepath.Join(folder, "logo-svg.svg"), logo, 0o644); err != nil {
		return "", err
	}
	return folder, os.WriteFile(filepath.Join(folder, "kernel.json"), append(text, '\n'), 0o644)
}

// userData is the folder that `jupyter --data-dir` prints.
func userData(goos string, getenv func(string) string) (string, error) {
	if folder := getenv("JUPYTER_DATA_DIR"); folder != "" {
		return folder, nil
	}
	under := func(variable string, path ...string) string {
		if getenv(variable) == "" {
			return ""
		}
		return filepath.Join(getenv(variable), filepath.Join(path...))
	}
	off := []string{"", "no", "n", "false", "off", "0", "0.0"}
	platformFolders := !slices.Contains(off, strings.ToLower(getenv("JUPYTER_PLATFORM_DIRS")))

	var folder string
	switch {
	case goos == "darwin" && platformFolders:
		folder = under("HOME", "Library", "Application Support", "Jupyter")
	case goos == "darwin":
		folder = under("HOME", "Library", "Jupyter")
	case goos == "windows" && platformFolders:
		folder = under("LOCALAPPDATA", "Jupyter")
	case goos == "windows":
		folder = cmp.Or(under("APPDATA", "jupyter"), under("USERPROFILE", ".jupyter", "data"))
	default:
		folder = cmp.Or(under("XDG_DATA_HOME", "jupyter"), under("HOME", ".local", "share", "jupyter"))
	}
	if folder == "" {
		return "", errors.New("cannot find your home folder: use -prefix, or set JUPYTER_DATA_DIR")
	}
	return folder, nil
}
