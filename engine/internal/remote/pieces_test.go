package remote

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"os"
	"slices"
	"testing"
)

func TestLargeValueKeepsItsPiecesWhenItMoves(t *testing.T) {
	const size = 16 << 20
	noise, counting := make([]byte, size), []byte{}
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	for i := range uint64(size / 8) {
		counting = binary.LittleEndian.AppendUint64(counting, i)
	}
	for name, value := range map[string][]byte{"noise": noise, "counting": counting, "zeros": make([]byte, size)} {
		known := map[Hash]bool{}
		for _, piece := range cut(slices.Concat([]byte("one job"), value, []byte("0.1"))) {
			known[piece.Hash] = true
		}
		moved := slices.Concat([]byte("another, longer job"), value, []byte("0.25"))
		var joined []byte
		fresh := 0
		for _, piece := range cut(moved) {
			joined = append(joined, piece.Bytes...)
			if !known[piece.Hash] {
				fresh++
			}
		}
		if !bytes.Equal(joined, moved) || fresh > 3 {
			t.Errorf("%s: %d pieces are new, or they do not add up", name, fresh)
		}
	}
}

func TestStoreDropsWhatWasUsedLongestAgo(t *testing.T) {
	store := newPieceStore(t.TempDir(), 2)
	use := func(text string) (sent int, release func()) {
		piece := NewPiece([]byte(text))
		missing, release := store.Hold([]Hash{piece.Hash, piece.Hash})
		for _, hash := range missing {
			if err := store.Put(hash, piece.Bytes); err != nil {
				t.Fatal(err)
			}
		}
		if data, err := os.ReadFile(store.Path(piece.Hash)); err != nil || string(data) != text {
			t.Fatalf("stored %q, %v; want %q", data, err, text)
		}
		return len(missing), release
	}
	_, releaseHeld := use("h")
	defer releaseHeld()
	var sent []int
	for _, text := range []string{"a", "a", "b", "b", "a", "h"} {
		n, release := use(text)
		release()
		sent = append(sent, n)
	}
	if want := []int{1, 0, 1, 0, 1, 0}; !slices.Equal(sent, want) {
		t.Errorf("pieces sent: %v, want %v", sent, want)
	}
	if err := os.Remove(store.Path(NewPiece([]byte("a")).Hash)); err != nil {
		t.Fatal(err)
	}
	if n, _ := use("a"); n != 1 {
		t.Error("a piece whose file is gone was not asked for")
	}
	if store.Put(NewPiece([]byte("a")).Hash, []byte("b")) == nil {
		t.Error("bytes were stored under another's hash")
	}
}
