package kernel

import (
	"bytes"
	"encoding/json"
	"slices"
	"testing"

	"github.com/go-zeromq/zmq4"

	"github.com/renoir-go/renoir/cmd/renoir-kernel/internal/kerneltest"
	"github.com/renoir-go/renoir/cmd/renoir-kernel/internal/protocol"
)

func TestCursorsCountCodePoints(t *testing.T) {
	f := start(t)
	f.Execute("")
	reply := f.Shell.Call("complete_request", object{"code": "😀é été rest", "cursor_pos": 5})
	got, _ := json.Marshal([]any{reply.Field("matches"), reply.Field("cursor_start"), reply.Field("cursor_end")})
	if string(got) != `[["ÉT"],3,5]` {
		t.Errorf("the reply is %s", reply.Content)
	}
	f.expectContent(f.Shell.Call("complete_request", object{"code": "é ", "cursor_pos": 99}),
		`{"cursor_end":2,"cursor_start":2,"matches":[],"metadata":{"_jupyter_types_experimental":[]},"status":"ok"}`)
	f.expectContent(f.Shell.Call("inspect_request", object{"code": "😀éx", "cursor_pos": 2}),
		`{"data":{"text/plain":"😀é"},"found":true,"metadata":{},"status":"ok"}`)
	f.expectContent(f.Shell.Call("inspect_request", object{"code": "x", "cursor_pos": -3}),
		`{"data":{},"found":false,"metadata":{},"status":"ok"}`)
}

func TestQuestionMarkPagesHelp(t *testing.T) {
	f := start(t)
	f.Execute("")
	for _, code := range []string{"fmt.Sprint?", "?fmt.Sprint\n"} {
		got, _ := json.Marshal(f.Execute(code).Reply.Field("payload"))
		if string(got) != `[{"data":{"text/plain":"fmt.Sprint"},"source":"page","start":0}]` {
			t.Errorf("%q gives the payload %s", code, got)
		}
	}
}

func TestOnlyIncompleteInputHasAnIndent(t *testing.T) {
	f := start(t)
	f.expectContent(f.Shell.Call("is_complete_request", object{"code": "if true {"}),
		`{"indent":"\t","status":"incomplete"}`)
	f.expectContent(f.Shell.Call("is_complete_request", object{"code": "f(]"}), `{"status":"invalid"}`)
}

func TestHistory(t *testing.T) {
	f := start(t)
	for _, code := range []string{"result 1", "print (a)", "result 1", "result 2"} {
		f.Execute(code)
	}
	for _, c := range []struct {
		request object
		want    string
	}{
		{object{"hist_access_type": "tail", "n": 1}, `[[1,4,"result 2"]]`},
		{object{"hist_access_type": "tail", "n": -1}, `[]`},
		{
			object{"hist_access_type": "range", "start": 1, "stop": 3, "output": true},
			`[[1,1,["result 1","1"]],[1,2,["print (a)",null]]]`,
		},
		{object{"hist_access_type": "range", "session": -1}, `[]`},
		{object{"hist_access_type": "search", "pattern": "*(?)"}, `[[1,2,"print (a)"]]`},
		{
			object{"hist_access_type": "search", "pattern": "result*", "unique": true, "n": 9},
			`[[1,3,"result 1"],[1,4,"result 2"]]`,
		},
	} {
		f.expectContent(f.Shell.Call("history_request", c.request), `{"history":`+c.want+`,"status":"ok"}`)
	}
}

func TestUnsupportedMessagesAreAnswered(t *testing.T) {
	f := start(t)
	f.expectContent(f.Await(f.Shell.Send("comm_open", object{"comm_id": "7"}), "comm_close"),
		`{"comm_id":"7","data":{}}`)
	if reply := f.Control.Call("debug_request", nil); reply.Type != "debug_reply" || reply.Text("status") != "error" {
		t.Errorf("got %s %s", reply.Type, reply.Content)
	}
}

func TestHeartbeatAnswersWhileACellRuns(t *testing.T) {
	f := start(t)
	f.Await(f.Start("wait"), "execute_input")
	heart := kerneltest.Dial(t, f.addresses.Heartbeat, zmq4.Req, "")
	heart.SendFrames(nil, []byte("ping"))
	if got := heart.ReceiveFrames(); len(got) != 2 || string(got[1]) != "ping" {
		t.Errorf("got %q", got)
	}
}

func TestBadMessagesAreDroppedAndLogged(t *testing.T) {
	f := start(t)
	id, good := f.Shell.Encode("execute_request", object{"code": "print once"})
	f.Shell.SendFrames(good...)
	f.expectPage(f.Finish(id), "ok", "once\n")

	stranger, err := protocol.NewCodec("hmac-sha256", "another key")
	must(t, err)
	_, wrongKey := stranger.Encode(nil, "execute_request", nil, object{"code": "print forged"})
	recased := slices.Clone(good)
	recased[1] = bytes.ToUpper(good[1])
	_, noCode := f.Shell.Encode("execute_request", nil)
	_, wrongType := f.Shell.Encode("execute_request", object{"code": "print a", "silent": "no"})
	for _, frames := range [][][]byte{wrongKey, good, recased, good[:4], {{}}, noCode, wrongType} {
		f.Shell.SendFrames(frames...)
	}
	f.expectPage(f.Execute("fail nothing ran"), "error", "cell 2: nothing ran\n\t^\n")
	for _, reason := range []string{
		"wrong signature", "replayed message", "frames are missing", "it has no code", "silent",
	} {
		f.expectLogged(reason)
	}
}

func TestStalledClientsBlockNoOther(t *testing.T) {
	f := start(t)
	f.dialRaw(f.addresses.Shell)
	f.dialRaw(f.addresses.IOPub)
	stalled := kerneltest.Connect(t, f.addresses)
	const size = 4 << 20 // with the replies below, more than the system buffers
	for range 3 {
		stalled.Shell.Send("inspect_request", object{"code": string(bytes.Repeat([]byte("x"), size))})
	}
	other := kerneltest.Connect(t, f.addresses)
	for range 3 {
		if e := other.Execute("big 4194304"); len(e.Page()) != size+1 {
			t.Fatalf("got %d bytes", len(e.Page()))
		}
	}
}
