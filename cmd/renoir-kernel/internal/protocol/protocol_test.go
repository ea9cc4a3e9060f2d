package protocol

import (
	"encoding/hex"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func framesOf(parts ...string) [][]byte {
	var frames [][]byte
	for _, part := range parts {
		frames = append(frames, []byte(part))
	}
	return frames
}

const goodHeader = `{"msg_id":"1","msg_type":"kernel_info_request"}`

func TestDecodeAcceptsPythonsSignatureOnce(t *testing.T) {
	// From Python's hmac.new(b"key", header + b"{}{}{}", "sha256").hexdigest().
	frames := framesOf("route", delimiter, "66f64391dd515231bcc648602e55359044bb8063bef6779e9fa6a00df4621df5",
		goodHeader, "{}", "{}", "{}", "a buffer")
	codec, _ := NewCodec("hmac-sha256", "key")
	if m, err := codec.Decode(frames); err != nil || m.Type != "kernel_info_request" || string(m.Route[0]) != "route" {
		t.Fatalf("got %+v, %v", m, err)
	}
	if _, err := codec.Decode(frames); !errors.Is(err, ErrReplayed) {
		t.Errorf("the second time: %v", err)
	}
	frames[2] = nil
	if _, err := codec.Decode(frames); !errors.Is(err, ErrSignature) {
		t.Errorf("without a signature: %v", err)
	}
}

func TestDecodeRefusesSignedNonsense(t *testing.T) {
	codec, _ := NewCodec("hmac-sha512", "key")
	for _, body := range [][]string{
		{"{}", "{}", "{}", "{}"},
		{`{"msg_id":1,"msg_type":"x"}`, "{}", "{}", "{}"},
		{goodHeader, "{}", "{}", "null"},
		{goodHeader, "{", "{}", "{}"},
	} {
		signature := hex.EncodeToString(codec.sign(framesOf(body...)))
		_, err := codec.Decode(append(framesOf(delimiter, signature), framesOf(body...)...))
		if !errors.Is(err, ErrMalformed) {
			t.Errorf("%q: %v", body, err)
		}
	}
}

func TestEmptyKeyTurnsSignaturesOff(t *testing.T) {
	codec, _ := NewCodec("", "")
	id, frames := codec.Encode(nil, "status", nil, struct{}{})
	if m, err := codec.Decode(frames); err != nil || m.ID != id || len(frames[1]) != 0 {
		t.Errorf("got %q, %v", frames, err)
	}
}

func TestBadConnectionFilesNameTheCause(t *testing.T) {
	const ports = `"shell_port":1,"control_port":2,"stdin_port":3,"iopub_port":4,"hb_port":5`
	for text, cause := range map[string]string{
		`{`:                  "unexpected end",
		`{` + ports + `}`:    "no ip",
		`{"ip":"127.0.0.1"}`: "shell_port",
		`{"ip":"127.0.0.1","transport":"udp",` + ports + `}`:     `"udp"`,
		`{"ip":"127.0.0.1","curve_secretkey":"k",` + ports + `}`: "CurveZMQ",
	} {
		path := filepath.Join(t.TempDir(), "kernel.json")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := ReadConnection(path); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s: got %v, want %s", text, err, cause)
		}
	}
}
