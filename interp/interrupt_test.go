package interp_test

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/renoir-go/renoir/interp"
)

// interrupt runs a cell, and cancels it once the cell has called started().
func (r *recorder) interrupt(t *testing.T, text string) {
	t.Helper()
	sign := filepath.Join(t.TempDir(), "started")
	r.run(t, "func started() { os.WriteFile(`"+sign+"`, nil, 0o600) }")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	go func() {
		for _, err := os.Stat(sign); err != nil && ctx.Err() == nil; _, err = os.Stat(sign) {
			time.Sleep(time.Millisecond)
		}
		cancel()
	}()
	if err := r.Run(ctx, r.cell(text)); !errors.Is(err, interp.ErrInterrupted) {
		t.Fatalf("%s: got %v, want an interrupt", text, err)
	}
}

func TestInterruptKeepsTheSession(t *testing.T) {
	r := record(t)
	r.run(t, "n := 0; next := func() int { n++; return n }; var lock sync.Mutex")
	r.run(t, "questions, answers := make(chan int), make(chan int); go func() { for q := range questions { answers <- -q } }()")
	for i, blocked := range []string{
		"for {}",
		"again: goto again",
		"time.Sleep(time.Hour)",
		"<-make(chan int)",
		"make(chan int) <- 1",
		"select {}",
		"for range time.Tick(time.Hour) {}",
		"var group sync.WaitGroup; group.Add(1); group.Wait()",
		"for { func() { defer func() { recover() }(); for {} }() }",
		"lock.Lock(); defer func() { lock.Unlock() }(); for {}",
		"defer func() { for {} }(); for {}",
		"sort.Slice(make([]int, 2), func(i, j int) bool { for {} })",
		"renoir.Range(0, 4).Map(func(n int) int { for {} }).Count()",
		"renoir.Try(func() { renoir.Range(0, 4).ForEach(func(int) { time.Sleep(time.Hour) }) }); for {}",
	} {
		r.interrupt(t, "started()\n"+blocked)
		got := r.run(t, "lock.Lock(); lock.Unlock(); questions <- next(); fmt.Print(<-answers + n, n == "+strings.Repeat("1+", i)+"1)")
		if got != "0 true" {
			t.Fatalf("after %s: %s", blocked, got)
		}
	}
}

func TestInterruptedCellDoesNothingWhenItsCallReturns(t *testing.T) {
	r := record(t)
	r.run(t, "var lock sync.Mutex; lock.Lock(); ended := make(chan bool, 1); reached := false")
	r.interrupt(t, "defer close(ended); started(); lock.Lock(); reached = true")
	if got := r.run(t, "lock.Unlock(); <-ended; reached"); got != "false\n" {
		t.Errorf("got %q", got)
	}
}

func TestInterruptNamesTheGoroutinesThatItStops(t *testing.T) {
	r := record(t)
	r.interrupt(t, "done := make(chan int)\ngo func() { for {} }()\nstarted(); <-done")
	shown, _ := os.ReadFile(r.output.Name())
	if !strings.Contains(string(shown), "goroutines were stopped with it (1 from cell 2:2:1)") {
		t.Errorf("it showed %q", shown)
	}
}

func TestInterruptOfALoopOverAChannelSparesItsProducer(t *testing.T) {
	r := record(t)
	// each has a variable of its own, since its producer goes on reading that
	for ticks, loop := range map[string]string{
		"ranged":   "for range ranged { started() }",
		"selected": "for { select { case <-selected: started(); case <-time.After(time.Hour): } }",
	} {
		r.interrupt(t, ticks+" := make(chan int)\ngo func() { for { "+ticks+" <- 1 } }()\n"+loop)
		got := r.run(t, "select { case <-"+ticks+": case <-time.After(time.Minute): fmt.Print(`stopped`) }; <-"+ticks)
		if got != "1\n" {
			t.Errorf("after %s: %q", loop, got)
		}
	}
	r.interrupt(t, "func feed() chan int { c := make(chan int); go func() { for { c <- 1 } }(); return c }\nfor range feed() { started() }")
	if shown, _ := os.ReadFile(r.output.Name()); strings.Count(string(shown), "goroutines were stopped") != 1 {
		t.Errorf("only the producer that no cell can reach should stop: %q", shown)
	}
}

func TestInterruptOfALiveJobSparesItsProducer(t *testing.T) {
	r := record(t)
	r.interrupt(t, `ticks := make(chan int)
		go func() { for { ticks <- 1 } }()
		display.Watch(renoir.Chan(ticks).Map(func(n int) int { started(); return n }))`)
	shown, _ := os.ReadFile(r.output.Name())
	if !strings.Contains(string(shown), "goroutines keep running (1 from cell 2:2:3)") {
		t.Fatalf("it showed %q", shown)
	}
	if got := r.run(t, "renoir.Chan(ticks).Limit(5).Count()"); !strings.HasSuffix(got, "5\n") {
		t.Errorf("a second job gave %q", got)
	}
	script := filepath.Join(t.TempDir(), "saved.cells")
	r.run(t, "%save "+script)
	if saved, _ := os.ReadFile(script); !strings.Contains(string(saved), "go func()") {
		t.Errorf("the saved script would wait for ever:\n%s", saved)
	}
}

func TestInterruptEndsTheProcessesOfItsCellOnly(t *testing.T) {
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip("there is no sh")
	}
	r := record(t)
	r.run(t, `earlier := exec.Command("cat"); input, _ := earlier.StdinPipe(); earlier.Start()
		func stubborn(output io.Writer) *exec.Cmd {
			cmd := exec.Command("sh", "-c", "trap '' INT; sleep 600 & echo >&3; wait")
			cmd.ExtraFiles = []*os.File{output.(*os.File)}
			return cmd
		}`)
	for _, start := range []string{
		"stubborn(w).Start(); select {}",
		"stubborn(w).Run()",
		"stubborn(w).Output()",
		"renoir.Range(0, 1).ForEach(func(int) { stubborn(w).CombinedOutput() })",
	} {
		r.run(t, "pipe, w, _ := os.Pipe(); pipe.SetDeadline(time.Now().Add(time.Minute))")
		r.interrupt(t, "go func() { pipe.Read(make([]byte, 1)); started() }()\n"+start)
		// The pipe ends once the shell and its own child are gone.
		if got := r.run(t, "w.Close(); _, err := io.ReadAll(pipe); pipe.Close(); fmt.Print(err)"); got != "<nil>" {
			t.Fatalf("after %s: %s", start, got)
		}
	}
	if got := r.run(t, "input.Close(); fmt.Print(earlier.Wait())"); got != "<nil>" {
		t.Errorf("an earlier cell's process ended with %s", got)
	}
	shown, _ := os.ReadFile(r.output.Name())
	if n := strings.Count(string(shown), "also ended the cell's processes: sh\n"); n != 4 {
		t.Errorf("there are %d notes in %q", n, shown)
	}
}

func TestInterruptEndsAProcessWhoseParentIsGone(t *testing.T) {
	if _, err := exec.LookPath("sh"); err != nil || runtime.GOOS != "linux" {
		t.Skip("it needs sh and /proc")
	}
	r := record(t)
	r.run(t, "pipe, w, _ := os.Pipe(); pipe.SetDeadline(time.Now().Add(time.Minute))")
	r.interrupt(t, `cmd := exec.Command("sh", "-c", "(echo; while :; do sleep 1; echo; done) &"); cmd.Stdout = w
		cmd.Run(); pipe.Read(make([]byte, 1)); started(); select {}`)
	if got := r.run(t, "w.Close(); _, err := io.ReadAll(pipe); pipe.Close(); fmt.Print(err)"); got != "<nil>" {
		t.Errorf("the pipe ended with %s", got)
	}
}

// At a terminal, Ctrl-C reaches a cell's process before the session.
func TestCellWaitsForTheInterruptThatEndedItsProcess(t *testing.T) {
	if _, err := exec.LookPath("sh"); err != nil || runtime.GOOS == "windows" {
		t.Skip("it needs sh and signals")
	}
	r := record(t)
	got := r.run(t, `start := time.Now(); err := exec.Command("sh", "-c", "exit 130").Run()
		fmt.Print(err, ", ", time.Since(start) >= 300*time.Millisecond)`)
	if got != "exit status 130, true" {
		t.Errorf("got %q", got)
	}
}

func TestCommandsKeepTheirOutputAndErrors(t *testing.T) {
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip("there is no sh")
	}
	got := record(t).run(t, `const script = "echo out; echo err >&2; exit 3"
		out, err := exec.Command("sh", "-c", script).Output()
		fmt.Printf("%q %q %v ", out, err.(*exec.ExitError).Stderr, err)
		out, err = exec.Command("sh", "-c", script).CombinedOutput()
		fmt.Printf("%q %v", out, err)`)
	if want := `"out\n" "err\n" exit status 3 "out\nerr\n" exit status 3`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestGoroutineOfEarlierCellFails(t *testing.T) {
	r := record(t)
	r.run(t, "fail := make(chan bool); go func() { <-fail; panic(`late`) }()")
	r.run(t, "close(fail)")
	for range 5000 {
		if shown, _ := os.ReadFile(r.output.Name()); strings.Contains(string(shown), "cell 1:1:46: panic: late") {
			return
		}
		time.Sleep(time.Millisecond)
	}
	t.Error("the panic was never reported")
}

func TestSplitCells(t *testing.T) {
	cells := interp.SplitCells("f",
		"#!/bin/renoir-repl\na\n// %% Title\r\ns := `\n// %%\n`\n// %%\n// %%\n%schema data/*.csv\n// %%\nb")
	var got []string
	for _, cell := range cells {
		got = append(got, strings.Repeat("+", cell.Line)+cell.Text)
	}
	want := "+///bin/renoir-repl\na\n|++++s := `\n// %%\n`\n|+++++++++%schema data/*.csv\n|+++++++++++b"
	if strings.Join(got, "|") != want {
		t.Errorf("got %q", got)
	}
}

func TestVarsSurvivesAStringMethodThatBlocks(t *testing.T) {
	r := record(t)
	r.run(t, `type Locked struct{}
		mutex := new(sync.Mutex)
		func (Locked) String() string { mutex.Lock(); return "" }
		mutex.Lock()
		stuck, zulu := Locked{}, 41`)
	if got := r.run(t, "%vars"); !strings.Contains(got, "…") || !strings.Contains(got, "41") {
		t.Errorf("%%vars showed:\n%s", got)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	if err := r.Run(ctx, r.cell("%vars")); !errors.Is(err, interp.ErrInterrupted) {
		t.Errorf("the interrupt gave %v", err)
	}
}
