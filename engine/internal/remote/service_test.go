package remote

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/renoir-go/renoir/engine/internal/worker/wire"
	"github.com/renoir-go/renoir/internal/common/tempdir"
)

// Jobs that run are tested on real peers, in packages cluster and engine.

// pipes reaches one service, whichever peer is asked for.
type pipes struct{ service *Service }

func (p *pipes) Dial(context.Context, Peer) (io.ReadWriteCloser, error) {
	near, far := net.Pipe()
	go p.service.Serve(far)
	return near, nil
}

// newService returns one that cannot start an interpreter.
func newService(t testing.TB, temporary string) *pipes {
	t.Setenv(tempdir.Variable, temporary)
	p := new(pipes)
	var err error
	p.service, err = NewService(p, func() *exec.Cmd { return exec.Command(filepath.Join(temporary, "missing")) }, 0)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { p.service.Close() })
	return p
}

func TestPeerThatCannotStartAJobSaysWhy(t *testing.T) {
	defer goleak.VerifyNone(t)
	client := NewClient(newService(t, t.TempDir()))
	defer client.Detach()
	damaged := NewPiece([]byte("program"))
	damaged.Bytes = []byte("something else")
	for want, request := range map[string]Request{
		"cannot start the job process": {},
		"does not match its hash":      {Program: &damaged},
	} {
		_, err := client.Open(t.Context(), map[int]Request{3: request})
		if lost, ok := errors.AsType[*LostError](err); !ok || lost.Host != 3 || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want the loss of host 3 with %q", err, want)
		}
	}
}

// FuzzServe checks that no stream can crash the service, hold it, or leave anything in its folder.
func FuzzServe(f *testing.F) {
	attach := wire.AppendFrame(nil, control(opening{Purpose: toAttach, Attachment: "one"}))
	f.Add(wire.AppendFrame(attach, control(notice{Subject: release, Text: "1"})))
	f.Add(wire.AppendFrame(nil, control(opening{
		Purpose: toRunJob, Attachment: "one", Job: "j", Peers: map[int]Peer{1: {}, 2: {}},
	})))
	f.Add(wire.AppendFrame(nil, control(opening{Purpose: toTie, Job: "j", Host: 1})))
	service := newService(f, f.TempDir()).service
	folder, _ := service.folder.Path() // NewService has made it
	f.Fuzz(func(t *testing.T, input []byte) {
		service.Serve(struct {
			io.ReadCloser
			io.Writer
		}{io.NopCloser(bytes.NewReader(input)), io.Discard})
		if entries, err := os.ReadDir(folder); err != nil || len(entries) != 1 {
			t.Errorf("the folder holds %v, %v", entries, err)
		}
	})
}
