package kernel

import (
	"fmt"
	"strings"
	"testing"

	"github.com/renoir-go/renoir/cmd/renoir-kernel/internal/kerneltest"
)

func TestCellIsWrappedInBusyAndIdle(t *testing.T) {
	f := start(t)
	f.Execute("")
	id := f.Start("print a\nresult 42")
	for _, want := range []string{
		`{"execution_state":"busy"}`,
		`{"code":"print a\nresult 42","execution_count":2}`,
		`{"name":"stdout","text":"a\n"}`,
		`{"execution_count":2,"data":{"text/plain":"42"},"metadata":{}}`,
		`{"execution_state":"idle"}`,
	} {
		f.expectContent(f.IOPub.Reply(id), want)
	}
	f.expectContent(f.Shell.Reply(id), `{"execution_count":2,"payload":[],"status":"ok","user_expressions":{}}`)
}

func TestPrintsAndDisplaysKeepTheirOrder(t *testing.T) {
	f := start(t)
	var want strings.Builder
	for i := range 200 {
		fmt.Fprintf(&want, "%d\n%d\n", i, i)
	}
	e := f.Execute("count 200")
	f.expectPage(e, "ok", want.String())
	for i, m := range e.Outputs {
		if (m.Type == "stream") != (i%2 == 0) {
			t.Fatalf("output %d is %s", i, m.Type)
		}
	}
	f.expectPage(f.Execute("complain a\nshow b\ncomplain c\nfail d"), "error", "a\nb\nc\ncell 2: d\n\t^\n")
}

func TestLiveDisplayIsUpdatedInPlace(t *testing.T) {
	f := start(t)
	f.expectTypes(f.Execute("live round 1\nfinish round 2"), "display_data", "update_display_data")
	f.expectPage(f.Execute("live round 1\nprint below\nfinish round 2"), "ok", "round 2\nbelow\n")
}

func TestOutputComesWhileTheCellRunsAndAfterIt(t *testing.T) {
	f := start(t)
	id := f.Start("print early\nwait")
	f.expectContent(f.Await(id, "stream"), `{"name":"stdout","text":"early\n"}`)
	f.Control.Call("interrupt_request", nil)
	f.Finish(id)

	id = f.Start("later late")
	if e := f.Finish(id); e.Page() != "late\n" {
		f.expectContent(f.IOPub.Reply(id), `{"name":"stdout","text":"late\n"}`)
	}
}

func TestSilentAndUnstoredCellsTakeNoNumber(t *testing.T) {
	f := start(t)
	f.Execute("")
	id := f.Shell.Send("execute_request", object{"code": "print a\nshow b\nfail c", "silent": true})
	f.expectContent(f.IOPub.Reply(id), `{"execution_state":"busy"}`)
	f.expectContent(f.IOPub.Reply(id), `{"execution_state":"idle"}`)
	if reply := f.Shell.Reply(id); reply.Text("status") != "error" {
		t.Errorf("a silent failure's reply is %s", reply.Content)
	}
	f.expectPage(f.Finish(f.Shell.Send("execute_request", object{"code": "print a", "store_history": false})),
		"ok", "a\n")
	f.expectPage(f.Execute("fail x"), "error", "cell 2: x\n\t^\n")
}

func TestUserExpressions(t *testing.T) {
	f := start(t)
	e := f.Finish(f.Shell.Send("execute_request", object{
		"code": "", "user_expressions": object{"a": "print x\nresult 1", "b": "fail y"},
	}))
	f.expectPage(e, "ok", "")
	if e.Reply.Text("user_expressions", "a", "data", "text/plain") != "1" ||
		e.Reply.Text("user_expressions", "b", "status") != "error" {
		t.Errorf("the reply is %s", e.Reply.Content)
	}
}

func TestFailureAbortsOnlyTheCellsThatWereWaiting(t *testing.T) {
	f := start(t)
	failing, waiting := f.Start("sleep 500\nfail x"), f.Start("print no")
	info := f.Shell.Send("comm_info_request", nil)
	f.expectPage(f.Finish(failing), "error", "cell 1: x\n\t^\n")
	next := f.Start("print yes")
	f.expectPage(f.Finish(waiting), "aborted", "")
	f.expectContent(f.Shell.Reply(info), `{"comms":{},"status":"ok"}`)
	f.expectPage(f.Finish(next), "ok", "yes\n")

	failing = f.Shell.Send("execute_request", object{"code": "fail x", "stop_on_error": false})
	waiting = f.Start("print yes")
	f.Finish(failing)
	f.expectPage(f.Finish(waiting), "ok", "yes\n")
}

func TestInterruptStopsOnlyTheRunningCell(t *testing.T) {
	f := start(t)
	f.Execute("")
	for range 20 {
		id := f.Shell.Send("execute_request", object{"code": "wait", "stop_on_error": false})
		f.Await(id, "execute_input")
		f.expectContent(f.Control.Call("interrupt_request", nil), `{"status":"ok"}`)
		if e := f.Finish(id); e.Reply.Text("ename") != "Interrupted" {
			t.Fatalf("the reply is %s", e.Reply.Content)
		}
		f.Control.Call("interrupt_request", nil)
		f.expectPage(f.Execute("print on"), "ok", "on\n")
	}
}

func TestShutdownEndsACellThatIgnoresInterrupts(t *testing.T) {
	f := start(t)
	f.Await(f.Start("print asleep\nsleep 3600000"), "stream")
	if reply := f.Control.Call("kernel_info_request", nil); reply.Text("language_info", "name") != "go" {
		t.Errorf("kernel_info is %s", reply.Content)
	}
	f.expectContent(f.Control.Call("shutdown_request", object{"restart": true}), `{"restart":true,"status":"ok"}`)
	<-f.stopped
}

func TestFatalErrorIsExplainedAndTheKernelGoesOn(t *testing.T) {
	f := start(t)
	f.Execute("print kept")
	f.Execute("fail lost")
	e := f.Execute("live working\nprint last words\ncrash")
	want := "working\nlast words\ncell 3:1:1: the session died in this cell: sync: unlock of unlocked mutex\nGo ends a program that"
	if e.Reply.Text("ename") != "SessionLost" || !strings.HasPrefix(e.Page(), want) {
		t.Errorf("the cell shows\n%s", e.Page())
	}
	f.expectLogged("goroutine ")
	f.expectPage(f.Execute("live again\nremembered"), "ok", "again\n[print kept "+
		"// The session died in this cell: sync: unlock of unlocked mutex\n// live working\n// print last words\n// crash]\n")
}

func TestSessionThatCannotStart(t *testing.T) {
	f := startSessionThat(t, "refuses")
	for range 2 {
		f.expectPage(f.Execute("print a"), "error", "the session could not start: no such peer\n")
	}
	if reply := f.Shell.Call("inspect_request", object{"code": "a"}); reply.Field("found") != false {
		t.Errorf("the reply is %s", reply.Content)
	}
}

func TestWaitForTheSessionCanBeInterrupted(t *testing.T) {
	f := startSessionThat(t, "hangs")
	id := f.Start("print a")
	f.Await(id, "execute_input")
	f.Control.Call("interrupt_request", nil)
	f.expectPage(f.Finish(id), "error", "interrupted while waiting for the session to start\n")
}

func TestNotesFromTheStartReachTheFirstCell(t *testing.T) {
	f := startSessionThat(t, "greets")
	f.Shell.Call("inspect_request", object{"code": "a"})
	f.expectPage(f.Execute("print a"), "ok", "note: a peer joined\na\n")
}

func TestInput(t *testing.T) {
	f := start(t)
	id := f.Start("print name?\nread 5")
	f.Await(id, "stream")
	for _, line := range []string{"Åsa", "", endOfInput} {
		f.expectContent(f.Stdin.Reply(id), `{"password":false,"prompt":""}`)
		f.Stdin.Send("input_reply", object{"value": line})
	}
	f.expectPage(f.Finish(id), "ok", "got \"Åsa\"\ngot \"\"\n")

	// A client that cannot give input is not asked, nor is one whose cell only waits.
	f.expectPage(f.Finish(f.Shell.Send("execute_request", object{"code": "read 1\nprint end", "allow_stdin": false})),
		"ok", "end\n")
	f.Execute("sleep 400")

	id = f.Start("read 1\nprint went on")
	f.Stdin.Reply(id)
	f.Control.Call("interrupt_request", nil)
	f.expectPage(f.Finish(id), "error", "interrupted\n")

	id = f.Start("read 1")
	f.Stdin.Reply(id)
	f.Stdin.Send("input_reply", object{"value": "again"})
	f.expectPage(f.Finish(id), "ok", "got \"again\"\n")
}

func TestClientThatVanishesAtAPromptBlocksNoOther(t *testing.T) {
	f := start(t)
	gone := kerneltest.Connect(t, f.addresses)
	gone.Stdin.Reply(gone.Start("read 1"))
	gone.Stdin.Close()
	gone.Shell.Close()
	f.expectPage(f.Execute("print mine"), "ok", "mine\n")
}
