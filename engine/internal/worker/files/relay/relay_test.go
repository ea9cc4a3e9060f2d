package relay

import (
	"bytes"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/renoir-go/renoir/engine/internal/worker/files"
)

func TestPeerSeesTheSessionsBytes(t *testing.T) {
	original := make([]byte, 5*blockSize+3)
	_, _ = rand.NewChaCha8([32]byte{}).Read(original)
	edited := slices.Clone(original)
	edited[2*blockSize]++
	write := func(content []byte) string {
		path := filepath.Join(t.TempDir(), "input")
		if content != nil {
			if err := os.WriteFile(path, content, 0o600); err != nil {
				t.Fatal(err)
			}
		}
		return path
	}
	inSession := write(original)

	for name, c := range map[string]struct {
		copy []byte
		sent int
	}{
		"no copy":     {nil, len(original)},
		"a true copy": {original, 0},
		"edited":      {edited, blockSize},
		"shorter":     {original[:100], len(original)},
	} {
		sent := 0
		access := Access(func(q Question) <-chan Answer {
			q.Path = inSession
			answer, reply := Inputs{inSession: {Path: inSession}}.Answer(t.Context(), q), make(chan Answer, 1)
			sent += len(answer.Bytes)
			reply <- answer
			return reply
		})
		content, err := access.Open(&files.File{Path: write(c.copy), Size: int64(len(original))})
		if err != nil {
			t.Fatal(err)
		}
		got, err := io.ReadAll(io.NewSectionReader(content, 7, 1<<40))
		if err != nil || !bytes.Equal(got, original[7:]) || sent != c.sent {
			t.Errorf("%s: read %d bytes, perhaps wrong, %v; %d were sent, want %d", name, len(got), err, sent, c.sent)
		}
		if err := content.Close(); err != nil {
			t.Error(err)
		}
	}

	if answer := (Inputs{}).Answer(t.Context(), Question{Path: inSession}); answer.Error == "" || answer.Bytes != nil {
		t.Error("the session gave out a file that is no input of the job")
	}
}
