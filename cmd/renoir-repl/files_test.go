package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// A scriptRun is a command line among some files, and what must come of it.
type scriptRun struct {
	files          map[string]string
	args           string
	status         int
	stdout, stderr string // regular expressions for the whole of each
}

func (h home) writeAll(t *testing.T, files map[string]string) {
	for name, text := range files {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(h.work, name)), 0o700))
		h.write(t, name, text)
	}
}

func expectRuns(t *testing.T, runs map[string]scriptRun) {
	for name, r := range runs {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := newHome(t)
			h.writeAll(t, r.files)
			expectRun(t, h.command(t, strings.Fields(r.args)...), r.status, r.stdout, r.stderr)
		})
	}
}

func one(texts ...string) map[string]string { return map[string]string{"a.cells": cells(texts...)} }

func TestAnErrorAtACellsEndFailsAScript(t *testing.T) {
	const own = "type Bad struct{}\nfunc (*Bad) Error() string { return `bad` }"
	expectRuns(t, map[string]scriptRun{
		"alone":         {one(`errors.New("no")`, "1"), "a.cells", 1, "", `a.cells:1:1: no\n.*`},
		"with a value":  {one(`strconv.Atoi("x")`), "a.cells", 1, "", `a.cells:1:1: strconv.Atoi: parsing.*`},
		"in a variable": {one(`err := io.EOF`, "err", "1"), "-keep-going a.cells", 1, "1\n", `a.cells:3:1: EOF\n.*`},
		"nil":           {one(`strconv.Atoi("7")`, own, "(*Bad)(nil)"), "a.cells", 0, "7\n.*", ""},
		"of its own":    {one(own, "&Bad{}"), "a.cells", 1, "", `a.cells:4:1: bad\n.*`},
		"not last":      {one(`os.Remove("none"); 1`), "a.cells", 0, "1\n", ""},
		"from Try": {
			one(`renoir.Try(func() { panic("a") })`, `err := renoir.Try(func() { panic("b") })`, "err"),
			"a.cells", 0, "a\nb\n", ""},
		"after Try": {
			one(`err := renoir.Try(func() { panic("a") })`, `fmt.Errorf("so: %w", err)`),
			"a.cells", 1, "", `a.cells:3:1: so: a\n.*`},
	})
}

func TestLoadStartsBesideItsScript(t *testing.T) {
	expectRuns(t, map[string]scriptRun{
		"nested": {map[string]string{
			"job/a.cells":     "os.Chdir(`.`)\n%load lib/b.cells\n%load c.cells\n%load d.cells",
			"job/lib/b.cells": "%load c.cells",
			"job/lib/c.cells": "1", "job/c.cells": "2", "c.cells": "0", "d.cells": "3",
		}, "job/a.cells", 0, "1\n2\n3\n", ""},
		"an error there": {
			map[string]string{"job/a.cells": "%load b.cells", "job/b.cells": "\nnothing"},
			"job/a.cells", 1, "", `job.b.cells:2:1: undefined: nothing\n.*`},
		"itself": {one("1\n%load a.cells"), "a.cells", 1, "1\n", `a.cells:2:1: a.cells loads itself\n`},
	})
}

// notebook has a cell of text, and then one of code for each source.
func notebook(language string, sources ...any) string {
	all := []any{map[string]any{"cell_type": "markdown", "source": "# Title"}}
	for _, source := range sources {
		all = append(all, map[string]any{"cell_type": "code", "source": source})
	}
	metadata := map[string]any{"kernelspec": map[string]any{"language": language}}
	text, _ := json.Marshal(map[string]any{"nbformat": 4, "metadata": metadata, "cells": all})
	return string(text)
}

func TestNotebooksAreScripts(t *testing.T) {
	saved := func(text string) map[string]string {
		return map[string]string{"a.ipynb": text, "a.cells": "%load a.ipynb\nx"}
	}
	good := notebook("go", []string{"x := 6\n", "x *= 7"}, []string{}, "fmt.Println(x, os.Args[1:])")
	expectRuns(t, map[string]scriptRun{
		"run":    {saved(good), "a.ipynb b", 0, `42 \[b\]\n`, ""},
		"loaded": {saved("\ufeff" + good), "a.cells", 0, `42 \[\]\n42\n`, ""},
		"an error": {
			saved(notebook("go", "1", "\nnothing")), "a.ipynb", 1, "1\n", `a.ipynb:cell 3:2:1: undefined.*`,
		},
		"with help":   {saved(notebook("go", "Map?")), "a.ipynb", 0, `func \(s \*Stream\) Map.*`, ""},
		"in Python":   {saved(notebook("python", "1")), "a.ipynb", 1, "", `.*a.ipynb: .*"python", not Go\n`},
		"cut short":   {saved(good[:50]), "a.ipynb", 1, "", `.*a.ipynb: it is not a notebook: .*`},
		"other JSON":  {saved("{}"), "a.ipynb", 1, "", `.*a.ipynb: it is not a notebook of format 4.*`},
		"cannot load": {saved("{}"), "a.cells", 1, "", `a.cells:1:1: cannot load a.ipynb: it is not a notebook.*`},
	})
}
