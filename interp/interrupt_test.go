package interp_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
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
	cells := interp.SplitCells("f", "#!/bin/renoir-repl\na\n// %% Title\r\ns := `\n// %%\n`\n// %%\n// %%\n%schema data/*.csv\n// %%\nb")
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
		var mutex sync.Mutex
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
