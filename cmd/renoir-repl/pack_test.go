package main

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
)

const nightly = `%load lib.cells
n := flag.Int("n", 3, "")
flag.Parse()
secret := os.Getenv("SECRET")
// %%
renoir.Range(0, *n).Shuffle().Filter(func(i int) bool { return isOdd(i) && secret != "none" }).Count()
// %%
if flag.NArg() > 0 {
	fmt.Println(flag.Args(), renoir.Range(0, 4).Filter(func(i int) bool { return i > 0 }).Count())
}
%stats`

// bare returns a command with no Go, no home and no cache.
func (h home) bare(t *testing.T, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir, cmd.Env = t.TempDir(), []string{"TMPDIR=" + h.temp}
	return cmd
}

func TestPack(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("no program runs there with an empty environment")
	}
	t.Parallel()
	h := newHome(t)
	// A literal would be found, since the binary embeds this file.
	secret := rand.Text()
	key, err := h.command(t, "keygen").Output()
	must(t, err)
	key = bytes.TrimSpace(key)
	h.writeAll(t,
		map[string]string{"job/a.cells": nightly, "job/lib.cells": "func isOdd(i int) bool { return i%2 == 1 }"})
	cmd := h.command(t, "-mode", "interpret", "-pack", "out", "job/a.cells")
	cmd.Env = append(cmd.Env, "SECRET="+secret, "RENOIR_CLUSTER_KEY="+string(key))
	expectRun(t, cmd, 0, "1\n.*", `note: packed job/a.cells into out, with its compiled programs \(1\)\n`)
	must(t, os.RemoveAll(filepath.Join(h.work, "job")))
	out := filepath.Join(h.work, "out")

	const compiled = `.*(compiled|native).*`
	expectRun(t, h.bare(t, out, "--", "-n", "1000000"), 0, "500000\n"+compiled, "")
	expectRun(t, h.bare(t, out, "-local-peers", "1", "-cores", "1", "--", "-n", "10"), 0, "5\n.*local-1.*", "")
	expectRun(t, h.bare(t, out, "-mode", "native", "peer"), 0, `1\n\[peer\] 3\n.*`, "note: .*rehearsal never reached.*")
	withGo := h.bare(t, out, "-mode", "native", "more")
	withGo.Env = h.command(t).Env
	expectRun(t, withGo, 0, `1\n\[more\] 3\n`+compiled, "")
	expectRun(t, h.bare(t, out, "-n", "1"), 2, "", ".*own flags go after --.*")

	whole, err := os.ReadFile(out)
	must(t, err)
	for name, content := range unzipped(t, whole) {
		if bytes.Contains(content, []byte(secret)) || bytes.Contains(content, key) {
			t.Errorf("%s holds a secret", name)
		}
	}
	if info, err := os.Stat(out); err != nil || info.Mode() != 0o700 {
		t.Errorf("the sources are private, but the executable is not: %v, %v", info, err)
	}
	if runtime.GOOS != "darwin" {
		must(t, os.Truncate(out, int64(len(whole)-1)))
		expectRun(t, h.bare(t, out), 1, "", ".*cut short.*")
	}
}

func TestAPackedJobReadsFilesThatAreStoredOtherwise(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("no program runs there with an empty environment")
	}
	t.Parallel()
	h := newHome(t)
	var gzipped bytes.Buffer
	w := gzip.NewWriter(&gzipped)
	_, err := w.Write([]byte("a\nb\na\n"))
	must(t, errors.Join(err, w.Close()))
	h.writeAll(t, map[string]string{
		"a.cells":   "renoir.Lines(os.Args[1]).Filter(func(s string) bool { return s == `a` }).Count()",
		"plain.txt": "a\n", "more/a.gz": gzipped.String(), "more/utf16.txt": "\xff\xfea\x00",
	})
	pack := exec.CommandContext(t.Context(), binary, "-pack", "out", "a.cells", "plain.txt") // a build may take minutes
	pack.Dir, pack.Env = h.work, h.command(t).Env
	expectRun(t, pack, 0, "1\n", `(note: compiling[^\n]*\n)?note: packed[^\n]*\n`)
	expectRun(t, h.bare(t, filepath.Join(h.work, "out"), "-mode", "native", filepath.Join(h.work, "more")),
		0, "3\n", "")
}

func TestACallThatWasShortInTheRehearsalIsPacked(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("no program runs there with an empty environment")
	}
	t.Parallel()
	h := newHome(t)
	h.write(t, "a.cells", cells(
		"func fib(n int) int { if n < 2 { return n }; return fib(n-1) + fib(n-2) }",
		"func label(n int) string { return fmt.Sprint(`fib `, n) }",
		"func report(n int) { fmt.Println(label(n), fib(n)) }",
		"n, _ := strconv.Atoi(os.Args[1]); report(n)"))
	pack := exec.CommandContext(t.Context(), binary, "-pack", "out", "a.cells", "1") // a build may take minutes
	pack.Dir, pack.Env = h.work, h.command(t).Env
	expectRun(t, pack, 0, "fib 1 1\n", `note: packed [^\n]*\(1\)\n`)
	expectRun(t, h.bare(t, filepath.Join(h.work, "out"), "35"), 0, "fib 35 9227465\n", "") // else a note calls it slow
}

func unzipped(t *testing.T, whole []byte) map[string][]byte {
	archive, err := zip.NewReader(bytes.NewReader(whole), int64(len(whole)))
	must(t, err)
	files := map[string][]byte{"the file itself": whole}
	for _, file := range archive.File {
		files[file.Name], err = fs.ReadFile(archive, file.Name)
		must(t, err)
	}
	return files
}

func TestAFailedPackingWritesNothing(t *testing.T) {
	for name, c := range map[string]struct {
		script, out    string
		status         int
		stdout, stderr string
	}{
		"a typo":       {cells("1", "nothing"), "out", 1, "", ".*undefined.*no cell has run\n"},
		"a panic":      {cells("1", "panic(2)", "3"), "out", 1, "1\n3\n", ".*rehearsal has failed\n"},
		"an exit":      {"os.Exit(7)", "new", 7, "", ".*rehearsal has failed\n"},
		"no folder":    {"1", "none/out", 1, "", ".*folder none does not exist\n"},
		"over a part":  {"%load out", "out", 1, "", ".*part of the script\n"},
		"wrong way up": {"1", "b.cells", 2, "", ".*comes first.*"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := newHome(t)
			h.writeAll(t, map[string]string{"a.cells": c.script, "out": "`as it was`"})
			expectRun(t, h.command(t, "-keep-going", "-pack", c.out, "a.cells"), c.status, c.stdout, c.stderr)
			files, _ := os.ReadDir(h.work)
			if text, _ := os.ReadFile(filepath.Join(h.work, "out")); len(files) != 2 || string(text) != "`as it was`" {
				t.Errorf("the folder has %v, and out has %d bytes", files, len(text))
			}
		})
	}
}

func TestCheckAndPackWithPackages(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("no program runs there with an empty environment")
	}
	t.Parallel()
	h := newHome(t)
	const start = "k := len(os.Args)\n%load lib.cells\n"
	h.writeAll(t, map[string]string{
		"rates/go.mod":   "module rates\ngo 1.26",
		"rates/rates.go": "package rates\nfunc Odd(n int) bool { return n%2 == 1 }",
		"lib.cells":      "%require rates => rates\nimport `rates`",
		"bad.cells":      "lost := nothing\n" + start + "rates.Odd(k + lost)\nrates.Even(k)",
		"a.cells":        start + "renoir.Range(0, 10*k).Shuffle().Filter(rates.Odd).Count()\n%stats",
	})
	cache := "RENOIR_CACHE=" + t.TempDir()
	command := func(args ...string) *exec.Cmd {
		cmd := exec.CommandContext(t.Context(), binary, args...) // a build may take minutes
		cmd.Dir, cmd.Env = h.work, append(h.command(t).Env, cache, "GOWORK=")
		return cmd
	}
	const excerpt, notes = `\n\t[^\n]*\n\t[^\n]*\n`, `(note: [^\n]*\n)*`
	expectRun(t, command("-check", "bad.cells"), 1, "",
		`bad.cells:1:9: undefined: nothing`+excerpt+notes+`bad.cells:5:7: undefined: rates.Even[^\n]*`+excerpt)
	expectRun(t, command("-pack", "out", "a.cells"), 0, "5\n.*", notes)
	must(t, os.RemoveAll(filepath.Join(h.work, "rates")))
	packed := h.bare(t, filepath.Join(h.work, "out"), "-local-peers", "1", "-cores", "1", "more")
	expectRun(t, packed, 0, "10\n.*local-1.*", "")
}
