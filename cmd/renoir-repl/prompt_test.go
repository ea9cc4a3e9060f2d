//go:build unix

package main

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"

	"github.com/renoir-go/renoir/cmd/renoir-repl/internal/termtest"
)

const (
	up           = "\x1b[A"
	ctrlC, ctrlD = "\x03", "\x04"
	ctrlR        = "\x12"
)

// A user sits at the program in a pseudo-terminal.
type user struct {
	*termtest.Terminal
	t    *testing.T
	cmd  *exec.Cmd
	keys *os.File
}

func sitDown(t *testing.T, h home, width uint16, changes ...func(*exec.Cmd)) *user {
	const height = 30
	u := &user{Terminal: termtest.New(int(width), height), t: t, cmd: h.command(t, "-mode", "interpret", "-cores", "2")}
	for _, change := range changes {
		change(u.cmd)
	}
	master, err := pty.StartWithSize(u.cmd, &pty.Winsize{Cols: width, Rows: height})
	if err != nil {
		t.Skip("no pseudo-terminal:", err)
	}
	u.keys = closable(t, master)
	go func() { _, _ = io.Copy(u, u.keys) }()
	t.Cleanup(func() {
		u.keys.Close()
		_ = u.cmd.Wait()
	})
	u.see("[1]> ‸")
	return u
}

// closable returns f in a form whose Close does not wait for a Read to return.
func closable(t *testing.T, f *os.File) *os.File {
	defer f.Close()
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	fd, err := syscall.Dup(int(f.Fd()))
	if err != nil || syscall.SetNonblock(fd, true) != nil {
		t.Fatal("cannot copy the terminal's descriptor: ", err)
	}
	syscall.CloseOnExec(fd)
	return os.NewFile(uintptr(fd), f.Name())
}

func (u *user) press(keys string) {
	if _, err := io.WriteString(u.keys, keys); err != nil {
		u.t.Fatal(err)
	}
}

func (u *user) see(want string) {
	u.t.Helper()
	u.Await(u.t, want)
}

func (u *user) seeMatch(pattern string) []string {
	u.t.Helper()
	return u.AwaitMatch(u.t, pattern)
}

// enter runs a cell of one line, and waits for the given last output and a prompt.
func (u *user) enter(cell, output string) {
	u.t.Helper()
	number := u.seeMatch(`\[(\d+)\]> ‸$`)[1]
	u.press(cell + "\r")
	u.seeMatch(`(?s)\[` + number + `\]> .*` + regexp.QuoteMeta(output) + `\n\[\d+\]> ‸$`)
}

func (u *user) leave() {
	u.t.Helper()
	u.press(ctrlD)
	if err := u.cmd.Wait(); err != nil {
		u.t.Fatal(err)
	}
}

func TestTypingCells(t *testing.T) {
	t.Parallel()
	u := sitDown(t, newHome(t), 100)
	for _, line := range []struct{ keys, then string }{
		{"func twice(n int) int {\r", " ...     ‸"},
		{"return 2 * n\r", "return 2 * n\n ...     ‸"},
		{"}\r", " ... }\n[2]> ‸"},
		{"renoir.Range(0, twice(2)).\r", ").\n ...     ‸"},
		{"Count()\r", "\n4\n[3]> ‸"},
		{"fmt.Print(`a\r", "`a\n ... ‸"},
		{"b`)\r", "\na\nb\n[4]> ‸"},
		{"if true {\r", " ...     ‸"},
		{ctrlC, "if true {^C\n[4]> ‸"},
	} {
		u.press(line.keys)
		u.see(line.then)
	}
	u.press("twice(nothing)\r")
	u.seeMatch(`cell 4:1:7: undefined: nothing\n.*twice\(nothing\)\n +\^\n\[5\]> ‸$`)
	u.enter("os.Exit(3)", "")
	u.enter("twice(21)", "\n42")
	u.press("exit\r")
	if err := u.cmd.Wait(); err != nil {
		t.Error(err)
	}
}

func TestHelpAndErrorsBreakBetweenWords(t *testing.T) {
	t.Parallel()
	u := sitDown(t, newHome(t), 40)
	u.enter("%help", "%peers             list the cluster's\n                   peers\n%leave             leave the cluster")
	u.enter("%mode quickest", "the mode is auto, interpret\nor native, not \"quickest\"")
	u.enter("sync.Locker(new(sync.Mutex)).Unlock()", "cell 3:1:30: the session died: sync:\nunlock of unlocked mutex\n"+
		"Go ends a program that unlocks a mutex\nwhich is not locked.\n"+
		"This is a new session, without the\nearlier variables. The cells are kept:\n%save FILE writes them, and %load FILE\nruns them again.")
	u.leave()
}

func TestPastingAProgram(t *testing.T) {
	const functions = 40
	program := "package main\n\nimport \"fmt\"\n\nfunc main() {\n\tfmt.Printf(\"%d %q\\n\", f0(), `a\tb`)\n}\n"
	for i := range functions {
		program += fmt.Sprintf("\nfunc f%d() int {\n\tn := f%d()\n\treturn n + 1\n}\n", i, i+1)
	}
	program = strings.ReplaceAll(program+fmt.Sprintf("func f%d() int { return 0 }\n", functions), "\n", "\r")
	for name, keys := range map[string]string{"marked": "\x1b[200~" + program + "\x1b[201~\r", "unmarked": program} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u := sitDown(t, newHome(t), 100)
			u.press(keys)
			u.see("\n40 \"a\\tb\"\n[2]> ‸")
			if n := strings.Count(u.Text(), "return n + 1"); n != functions {
				t.Errorf("the screen has %d of the %d functions", n, functions)
			}
		})
	}
}

func TestHistoryOutlivesTheProgram(t *testing.T) {
	t.Parallel()
	h := newHome(t)
	u := sitDown(t, h, 100)
	u.enter("for i := range 2 {\r\tfmt.Println(i * 50)\r}", "\n0\n50")
	u.enter("6 * 7", "\n42")
	u.leave()

	u = sitDown(t, h, 100)
	u.press(up + up)
	u.see("[1]> for i := range 2 {\n ...     fmt.Println(i * 50)\n ... }‸")
	u.pressAndSee("\r", "\n0\n50\n[2]> ‸")
	u.pressAndSee(ctrlR+"* 7", "[2]> 6 ‸* 7\nsearch history: * 7")
	u.pressAndSee("\r", "\n42\n[3]> ‸")
}

// pressAndSee presses keys, and waits for the screen to end as given.
func (u *user) pressAndSee(keys, then string) {
	u.t.Helper()
	u.press(keys)
	u.see(then)
}

func TestCompletion(t *testing.T) {
	t.Parallel()
	h := newHome(t)
	h.write(t, "penguins.csv", "")
	u := sitDown(t, h, 100)
	u.enter("type Bird struct{ Mass, Wingspan int }; albatross := Bird{8, 3}", "")
	for _, c := range [][2]string{
		{"alb\t.W\t", "albatross.Wingspan"},
		{"renoir.Range(0, 3).Shuffle().Repl\t", "renoir.Range(0, 3).Shuffle().Repl"},
		{"f(func(b Bird) { b.M\t", "f(func(b Bird) { b.Mass"},
		{"strc\t.Ito\t", "strconv.Itoa"},
		{`renoir.Lines("pen` + "\t", `renoir.Lines("penguins.csv`},
		{"%mode nat\t", "%mode native"},
		{"%sch\t", "%schema"},
	} {
		u.press(c[0])
		u.seeMatch(`\[2\]> ` + regexp.QuoteMeta(c[1]) + `‸(\n Replay .*\n Replication .*)?$`)
		u.pressAndSee("\x05\x15", "[2]> ‸")
	}
}

func TestCtrlCKeepsTheSession(t *testing.T) {
	t.Parallel()
	u := sitDown(t, newHome(t), 160)
	u.enter("kept := func() int { return 42 }", "")
	for i, cell := range []string{
		`for {}`,
		`time.Sleep(time.Hour)`,
		`<-make(chan int)`,
		`fmt.Scanln()`,
		`renoir.Range(0, 4).Shuffle().Map(func(n int) int { for {} }).Count()`,
	} {
		u.press(fmt.Sprintf("fmt.Println(\"started\", %d); %s\r", i, cell))
		u.seeMatch(fmt.Sprintf(`\nstarted %d\n`, i))
		u.press(ctrlC)
		u.seeMatch(fmt.Sprintf(`(?s)\nstarted %d\n.*interrupted.*> ‸$`, i))
		u.enter("kept()", "\n42")
	}
}

func TestCellsShareTheTerminal(t *testing.T) {
	t.Parallel()
	u := sitDown(t, newHome(t), 120)
	u.pressAndSee(`var name string; fmt.Print("name? "); fmt.Scanln(&name)`+"\r", "\nname? ‸")
	u.press("Ada\r")
	u.seeMatch(`name\? Ada\n(1\n)?\[2\]> ‸$`)
	u.enter(`go func() { for { if _, err := os.Stat("now"); err == nil { fmt.Println(name); return }; time.Sleep(1e6) } }()`, "")
	u.pressAndSee("half typed", "[3]> half typed‸")
	home{work: u.cmd.Dir}.write(t, "now", "")
	u.see("\nAda\n[3]> half typed‸")
}

func TestRoundsShowLive(t *testing.T) {
	t.Parallel()
	u := sitDown(t, newHome(t), 100)
	u.enter("states, _ := renoir.Range(0, 1).Replay(1000, 0,\r"+
		"func(s *renoir.Stream, _ *int) *renoir.Stream { return s },\r"+
		"func(*int, int) {}, func(n *int, _ int) { *n += 1111 },\r"+
		"func(n *int) bool { if *n > 3333 { time.Sleep(time.Hour) }; return true })", "")
	u.press("states\r")
	u.seeMatch(`(?s)1,?111.*2,?222.*3,?333.*\n‸$`)
	u.press("\r\r" + ctrlC)
	u.seeMatch(`(?s)interrupted.*\[3\]> ‸$`)
	if strings.Count(u.Text(), "Round ") != 1 {
		t.Errorf("Enter has left rows of the live table behind:\n%s", u.Text())
	}
}

func TestFramesStepWithTheArrowKeys(t *testing.T) {
	t.Parallel()
	u := sitDown(t, newHome(t), 100)
	u.enter("states, _ := renoir.Range(0, 1).Replay(3, 0,\r"+
		"func(s *renoir.Stream, _ *int) *renoir.Stream { return s },\r"+
		"func(*int, int) {}, func(n *int, _ int) { *n += 1111 }, func(*int) bool { return true })", "")
	u.press(`display.Frames(states.Loop(), func(round, n int) *display.Chart {` +
		` return display.Bar(map[string]int{fmt.Sprint("at", n): n}, "Key", "Value") })` + "\r")
	u.seeMatch(`\n1/\d .*leaves‸$`)
	u.press("\x1b[F")
	u.seeMatch(`(?s)at3333.*leaves‸$`)
	u.press("\x1b[D")
	u.seeMatch(`(?s)at2222.*leaves‸$`)
	u.press("q")
	u.seeMatch(`(?s)at2222.*\n\[3\]> ‸$`)
	u.enter("6 * 7", "\n42")
}

func TestCtrlDTypedAheadLeaves(t *testing.T) {
	t.Parallel()
	u := sitDown(t, newHome(t), 100)
	u.pressAndSee("fmt.Println(6 * 7); time.Sleep(200 * time.Millisecond)\r", "\n42\n‸")
	u.leave()
}

func TestEitherStreamMayBeRedirected(t *testing.T) {
	t.Parallel()
	var stdout, stderr strings.Builder
	for shown, change := range map[string]func(*exec.Cmd){
		"\n42":      func(cmd *exec.Cmd) { cmd.Stderr = &stderr },
		"\nwarning": func(cmd *exec.Cmd) { cmd.Stdout = &stdout },
	} {
		u := sitDown(t, newHome(t), 100, change)
		u.enter(`println("warning"); strconv.Ito`+"\t(42)", "Itoa(42)"+shown)
		u.leave()
	}
	if stdout.String() != "42\n" || stderr.String() != "warning\n" {
		t.Errorf("got stdout %q, stderr %q", &stdout, &stderr)
	}
}

func TestColour(t *testing.T) {
	coloured := regexp.MustCompile("\x1b\\[[0-9;]+m")
	for setting, want := range map[string]bool{"NO_COLOR=": true, "NO_COLOR=1": false, "TERM=dumb": false} {
		t.Run(setting, func(t *testing.T) {
			t.Parallel()
			u := sitDown(t, newHome(t), 100, func(cmd *exec.Cmd) { cmd.Env = append(cmd.Env, setting) })
			u.enter(`renoir.Range(0, 2).Map(func(n int) string { return "text" })`, "")
			u.enter("nothing", "^")
			raw := u.Raw()
			if coloured.Match(raw) != want || want && !bytes.Contains(raw, []byte("\x1b[35mfunc\x1b[0m")) {
				t.Errorf("got %q", raw)
			}
			if setting == "TERM=dumb" && bytes.Contains(raw, []byte("\x1b")) {
				t.Errorf("got %q", raw)
			}
		})
	}
}

func TestNarrowTerminal(t *testing.T) {
	t.Parallel()
	u := sitDown(t, newHome(t), 24)
	u.pressAndSee("strings.Repeat(\"世界\", 2)", "[1]> strings.Repeat(\"世\n     界\", 2)‸")
	u.pressAndSee(ctrlC+"renoir.Range(0, 1).Group\t", "")
	u.seeMatch(`GroupBy‸\n GroupBy .*…\n GroupBy\w+ .*…\n`)
	u.pressAndSee(ctrlC+ctrlC, "[1]> ‸")
	u.enter(`type Row struct{ A, B string }; rows := []Row{{strings.Repeat("a", 99), "\x1b[2J"}}`, "")
	u.enter("renoir.Slice(rows)", "")
	if text := u.Text(); strings.Contains(text, strings.Repeat("a", 24)) || bytes.Contains(u.Raw(), []byte("\x1b[2J")) {
		t.Errorf("the table does not fit, or is not escaped:\n%s", text)
	}
}
