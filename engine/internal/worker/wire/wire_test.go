package wire

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"reflect"
	"strings"
	"sync"
	"testing"
)

func TestLongMessagesFromSeveralHostsArriveWhole(t *testing.T) {
	var stream bytes.Buffer
	w := NewWriter(&stream)
	sent := map[int]Frame{}
	for from, size := range []int{0, 1, MaxFrame, MaxFrame + 1, 3*MaxFrame + 7} {
		sent[from] = Frame{Kind: Data, From: from, To: 9, Payload: bytes.Repeat([]byte{byte(from)}, size)}
	}
	var senders sync.WaitGroup
	for _, message := range sent {
		senders.Go(func() {
			if err := w.Send(message); err != nil {
				t.Error(err)
			}
		})
	}
	senders.Wait()
	w.Close()

	var assembler Assembler
	for stream.Len() > 0 {
		frame, err := ReadFrame(&stream)
		if err != nil {
			t.Fatal(err)
		}
		message, whole, err := assembler.Add(frame)
		if err != nil || whole && !reflect.DeepEqual(message, sent[message.From]) {
			t.Errorf("the message from host %d is damaged: %v", message.From, err)
		} else if whole {
			delete(sent, message.From)
		}
	}
	if len(sent) > 0 {
		t.Errorf("%d messages are missing", len(sent))
	}
}

func TestOverlongFrameIsRefusedByItsHeader(t *testing.T) {
	frame := AppendFrame(nil, Frame{Kind: Data, Payload: []byte("rest")})
	binary.LittleEndian.PutUint32(frame, MaxFrame+1)
	in := bytes.NewReader(frame)
	_, err := ReadFrame(in)
	if err == nil || !strings.Contains(err.Error(), "over the limit") || in.Len() != len("rest") {
		t.Errorf("got %v with %d bytes unread", err, in.Len())
	}
}

func FuzzReadFrame(f *testing.F) {
	first := AppendFrame(nil, Frame{Kind: Data, From: 1, To: 2, More: true, Payload: []byte("a long ")})
	f.Add(AppendFrame(first, Frame{Kind: Data, From: 1, To: 2, Payload: []byte("message")}))
	f.Add(first[:HeaderSize])
	f.Add(bytes.Repeat([]byte{255}, HeaderSize))
	f.Fuzz(func(t *testing.T, input []byte) {
		in := bytes.NewReader(input)
		var assembler Assembler
		for {
			before := in.Len()
			frame, err := ReadFrame(in)
			if errors.Is(err, io.EOF) != (before == 0) {
				t.Fatalf("got %v with %d bytes to go", err, before)
			}
			if err != nil {
				return
			}
			if len(frame.Payload) > MaxFrame || before-in.Len() != HeaderSize+len(frame.Payload) {
				t.Fatalf("%d bytes gave a payload of %d", before-in.Len(), len(frame.Payload))
			}
			again, err := ReadFrame(bytes.NewReader(AppendFrame(nil, frame)))
			if err != nil || !reflect.DeepEqual(again, frame) {
				t.Fatalf("%+v came back as %+v, %v", frame, again, err)
			}
			if message, _, _ := assembler.Add(frame); len(message.Payload) > len(input) {
				t.Fatalf("%d bytes gave a message of %d", len(input), len(message.Payload))
			}
		}
	})
}
