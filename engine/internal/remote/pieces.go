package remote

import (
	"crypto/sha256"
	"encoding/hex"
	"math/rand/v2"
	"sync"
)

// A Hash is the SHA-256 of a Piece's bytes.
type Hash [sha256.Size]byte

func (h Hash) String() string { return hex.EncodeToString(h[:]) }

// A Piece is a program, or a part of a large deployment. It goes to a peer at most once:
// it is named by its hash, and the peer asks only for those that it does not hold.
type Piece struct {
	Hash  Hash
	Bytes []byte
}

// NewPiece makes one piece of data.
func NewPiece(data []byte) Piece { return Piece{sha256.Sum256(data), data} }

// The sizes of the pieces that cut makes; they average about 320 KiB.
const (
	smallest = 64 << 10
	largest  = 2 << 20
	cutBits  = 18
)

// gear gives each byte a random number for the rolling hash. The seed is fixed
// only to make runs repeatable: a peer never cuts, so nothing must agree with it.
var gear = sync.OnceValue(func() (table [256]uint64) {
	random := rand.NewPCG(1, 2)
	for i := range table {
		table[i] = random.Uint64()
	}
	return table
})

// Cut divides data at places that depend only on the 64 bytes before them.
// So a large value gives the same parts, but for its first and last, wherever
// it lies in a deployment and whatever else has changed there.
func Cut(data []byte) (parts [][]byte) {
	table := gear()
	for len(data) > 0 {
		size := firstCut(data, &table)
		parts, data = append(parts, data[:size]), data[size:]
	}
	return parts
}

func cut(data []byte) []Piece {
	parts := Cut(data)
	pieces := make([]Piece, len(parts))
	var hashing sync.WaitGroup
	for i, part := range parts {
		hashing.Go(func() { pieces[i] = NewPiece(part) })
	}
	hashing.Wait()
	return pieces
}

func firstCut(data []byte, table *[256]uint64) int {
	const window = 64
	if len(data) <= smallest {
		return len(data)
	}
	data = data[:min(len(data), largest)]
	var rolling uint64
	for i := smallest - window; i < len(data); i++ {
		rolling = rolling<<1 + table[data[i]]
		if rolling>>(64-cutBits) == 0 && i >= smallest {
			return i + 1
		}
	}
	return len(data)
}
