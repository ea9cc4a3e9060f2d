package main

import (
	"bufio"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestScripts(t *testing.T) {
	failing := cells(`fmt.Println("a")`, "\n1 + nothing", `fmt.Println("b")`)
	const failingJob = `job := renoir.Start(func() { renoir.Range(0, 1).ForEach(func(n int) { _ = 1 / n }) })
		for !job.Done() { time.Sleep(time.Millisecond) }`
	for name, c := range map[string]struct {
		args           []string
		file, stdin    string
		status         int
		stdout, stderr string // regular expressions for the whole of each
	}{
		"code":       {args: []string{"-e", "6 * 7"}, stdout: "42\n"},
		"code twice": {args: []string{"-e", "x := 6", "-e", "x * 7"}, stdout: "42\n"},
		"no code":    {args: []string{"-e", ""}},
		"piped":      {stdin: cells("if true {\n\tfmt.Println(1)\n}", "2"), stdout: "1\n2\n"},
		"as Windows saves": {
			args: []string{"a.cells"}, file: "\ufeffx := 1\r\n// %%\r\nx\r\n// %%\r\nx + 1", stdout: "1\n2\n",
		},
		"executable": {
			args:   []string{"a.cells"},
			file:   "#!/usr/bin/env renoir-repl\nnothing",
			status: 1,
			stderr: `a.cells:2:1: .*`,
		},
		"separator in a raw string": {
			stdin: "fmt.Print(`a\n// %%\nb`)", stdout: "a\n// %%\nb"},
		"stops at a failure": {
			args: []string{"a.cells"}, file: failing, status: 1,
			stdout: "a\n", stderr: `a.cells:4:5: undefined: nothing\n.*`},
		"keeps going": {
			args: []string{"-keep-going"}, stdin: failing, status: 1,
			stdout: "a\nb\n", stderr: `stdin:4:5: undefined: nothing\n.*`},
		"arguments": {
			args: []string{"a.cells", "-n", "3", "rest"}, stdout: `a.cells 3 \[rest\]\n`,
			file: `n := flag.Int("n", 0, ""); flag.Parse(); fmt.Println(os.Args[0], *n, flag.Args())`},
		"the script's own usage": {
			args: []string{"a.cells", "-m"}, file: `flag.Parse()`,
			status: 2, stderr: `flag provided but not defined: -m\nUsage of a.cells:\n`},
		"exit": {args: []string{"-keep-going", "-e", cells("os.Exit(7)", "1")}, status: 7},
		"standard streams": {
			args: []string{
				"-e", `var s string; fmt.Scan(&s); fmt.Fprint(os.Stderr, s); log.SetFlags(0); log.Print("!")`,
			},
			stdin: "hello", stderr: "hello!\n",
		},
		"job": {args: []string{"-e", `renoir.Range(0, 100).Shuffle().Count()`}, stdout: "100\n"},
		"a failure in the background": {
			stdin: failingJob, status: 1, stderr: `.*job 1 \(stdin:1\) has failed: .*never waited for it\n`},
		"a failure in the background before a reset": {
			stdin: failingJob + "\n%reset", status: 1, stderr: `.*never waited for it\n`},
		"a goroutine that panics after its cell": {
			stdin: cells(
				"start, ended := make(chan bool), make(chan bool)\ngo func() { defer close(ended); <-start; panic(1) }()",
				"close(start); <-ended; time.Sleep(time.Second)",
			),
			status: 1, stderr: `.*a goroutine of an earlier cell failed.*never waited for it\n`},
		"a failure in the background that is handled": {
			stdin: failingJob + "\njob.Wait() != nil", stdout: "true\n"},
		"a failure in the background that a cell waits for in its middle": {
			stdin:  failingJob + "\njob.Wait()\nfmt.Println(1)",
			status: 1, stderr: `.*divide by zero.*stdin:3:1\n`},
		"a failure in the background that a loop waits for": {
			stdin:  failingJob + "\nfor _, j := range []*renoir.Job{job} {\nj.Wait()\n}\nfmt.Println(1)",
			status: 1, stderr: `.*divide by zero.*stdin:4:1\n`},
		"a failure in the background that is dropped": {
			stdin: failingJob + "\n_ = job.Stop()\nfmt.Println(1)", stdout: "1\n"},
		"a success in the background": {
			stdin: "var n int\njob := renoir.Start(func() { renoir.Range(0, 3).Last(&n) })\njob.Wait()\nn", stdout: "2\n"},
		"doc of a value that never prints": {
			stdin:  "type T int\nfunc (T) String() string { for {} }\nvar slow T\nquick := 3\n%doc slow\n%doc quick",
			stdout: "var slow T = …\nvar quick int = 3\n"},
		"missing file": {args: []string{"none.cells"}, status: 1, stderr: `renoir-repl: open none.cells: [^\n]*\n`},
		"bad flag":     {args: []string{"-mode", "fast"}, status: 2, stderr: `renoir-repl: invalid value "fast".*-h.*`},
		"bad cores": {
			args: []string{"-cores", "-1", "-e", "1"}, status: 2, stderr: `renoir-repl: -cores cannot be -1\n.*-h.*`,
		},
		"help":    {args: []string{"-h"}, stdout: `Usage:.*-keep-going.*`},
		"version": {args: []string{"-version"}, stdout: `renoir-repl \S+ commit 0123abc go\S+ \w+/\w+\n`},
		"keygen":  {args: []string{"keygen"}, stdout: `\S{32,}\n`},
		"death": {
			stdin: cells("x := 1", fatalCell, "2"), status: 1, stdout: "last words\n",
			stderr: `stdin:3:57: the session died: sync: unlock of unlocked mutex\n[^\n]*\n`},
		"concurrent map writes": {
			stdin:  "m := map[int]int{}\nfor range 4 { go func() { for { m[0] = 1 } }() }\ntime.Sleep(time.Hour)",
			status: 1,
			stderr: `stdin:2:\d+: the session died: concurrent map (writes|read and map write)\n[^\n]*sync.Mutex.\n`},
		"death, keeping going": {
			args: []string{"-keep-going"}, stdin: cells(fatalCell, "2"), status: 1, stdout: "last words\n2\n",
			stderr: `stdin:1:57: the session died[^\n]*\n[^\n]*\nThe remaining cells run in a new session[^\n]*\n`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := newHome(t)
			h.write(t, "a.cells", c.file)
			cmd := h.command(t, c.args...)
			cmd.Stdin = strings.NewReader(c.stdin)
			expectRun(t, cmd, c.status, c.stdout, c.stderr)
		})
	}
}

func TestFatalErrorInAJobNamesItsLine(t *testing.T) {
	const declarations = `func unlock(n int) int {
	var mu sync.Locker = new(sync.Mutex)
	mu.Unlock()
	return n
}
// onPeer spares the session's own replica.
func onPeer(r renoir.Replica, emit func(int)) {
	if r.Host != "session" {
		emit(unlock(1))
	}
}`
	const (
		job  = `renoir.Range(0, 4).Map(unlock).Count()`
		loop = `states, _ := renoir.Range(0, 4).Replay(2, 0,
	func(s *renoir.Stream, _ *int) *renoir.Stream { return s.Map(unlock) },
	func(delta *int, n int) { *delta += n },
	func(state *int, delta int) { *state += delta },
	func(*int) bool { return true })
states`
		peerJob = `renoir.Generate(onPeer).Count()`
	)
	for name, c := range map[string]struct{ flags, cell, what string }{
		"interpreted":           {"-mode interpret", job, "the session died"},
		"interpreted loop":      {"-mode interpret", loop, "the session died"},
		"compiled":              {"-mode native", job, "the job process crashed"},
		"interpreted on a peer": {"-mode interpret -local-peers 1", peerJob, "the job process on peer local-1 crashed"},
		"compiled on a peer":    {"-mode native -local-peers 1", peerJob, "the job process on peer local-1 crashed"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			cmd := newHome(t).command(t, append(strings.Fields(c.flags), "-cores", "1")...)
			cmd.Stdin = strings.NewReader(cells(declarations, c.cell))
			expectRun(t, cmd, 1, "",
				`(note: [^\n]*\n)*stdin:3:\d+: `+c.what+`: sync: unlock of unlocked mutex\.?\sGo ends a program .*`)
		})
	}
}

func expectRun(t *testing.T, cmd *exec.Cmd, status int, stdout, stderr string) {
	t.Helper()
	var out, errs strings.Builder
	cmd.Stdout, cmd.Stderr = &out, &errs
	err := cmd.Run()
	matches := func(pattern, text string) bool { return regexp.MustCompile(`(?s)^` + pattern + `$`).MatchString(text) }
	if cmd.ProcessState.ExitCode() != status || !matches(stdout, out.String()) || !matches(stderr, errs.String()) {
		t.Errorf("got %v, stdout %q, stderr %q\nwant status %d, stdout %q, stderr %q",
			err, &out, &errs, status, stdout, stderr)
	}
}

func TestDocNeedsNoToolchain(t *testing.T) {
	cmd := newHome(t).command(t, "-e", "%doc Shuffle\n%doc strings.Cut")
	cmd.Env = append(cmd.Env, "PATH=")
	expectRun(t, cmd, 0,
		`func \(s \*Stream\) Shuffle\(.*\n    .*func strings.Cut\(string, string\) \(string, string, bool\)\n`, "")
}

func TestPipedCellsRunAsTheyArrive(t *testing.T) {
	cmd := newHome(t).command(t)
	in, _ := cmd.StdinPipe()
	out, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	results := bufio.NewScanner(out)
	for i := range 3 {
		fmt.Fprintf(in, "%d\n// %%%%\n", i)
		if !results.Scan() || results.Text() != fmt.Sprint(i) {
			t.Fatalf("cell %d gave %q", i, results.Text())
		}
	}
	in.Close()
	if err := cmd.Wait(); err != nil {
		t.Error(err)
	}
}

func TestDemoFindsItsClouds(t *testing.T) {
	demo, err := filepath.Abs("demo.cells")
	if err != nil {
		t.Fatal(err)
	}
	out, err := newHome(t).command(t, "-mode", "interpret", demo).Output()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	_, line, _ := strings.Cut(string(out), "centres: [")
	var centres []string
	for _, m := range regexp.MustCompile(`\{(\S+) (\S+)\}`).FindAllString(line, -1) {
		var x, y float64
		if _, err := fmt.Sscanf(m, "{%f %f}", &x, &y); err != nil {
			t.Fatal(err)
		}
		centres = append(centres, fmt.Sprintf("%.0f,%.0f", x, y))
	}
	slices.Sort(centres)
	if want := []string{"2,2", "3,8", "8,3", "9,9"}; !slices.Equal(centres, want) {
		t.Errorf("the centres are near %v, want %v\n%s", centres, want, out)
	}
}

// BenchmarkLaunch times a launch up to the exit after a first result.
func BenchmarkLaunch(b *testing.B) {
	for b.Loop() {
		if out, err := exec.Command(binary, "-e", "1 + 1").Output(); string(out) != "2\n" {
			b.Fatal(string(out), err)
		}
	}
}
