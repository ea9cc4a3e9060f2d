package link

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
)

// MaxMessage bounds a greeting or a list of members, which is enough for some
// five thousand peers.
const MaxMessage = 1 << 20

// WriteMessage sends v as JSON after its length, in one write.
func WriteMessage[T any](w io.Writer, v T) error {
	body, err := json.Marshal(v)
	if err != nil {
		return err
	}
	if len(body) > MaxMessage {
		return tooLong(uint64(len(body)))
	}
	_, err = w.Write(append(binary.BigEndian.AppendUint32(nil, uint32(len(body))), body...))
	return err
}

// ReadMessage reads what WriteMessage sent, and not a byte more.
func ReadMessage[T any](r io.Reader, v *T) error {
	var header [4]byte
	if _, err := io.ReadFull(r, header[:]); err != nil {
		return err
	}
	size := binary.BigEndian.Uint32(header[:])
	if size > MaxMessage {
		return tooLong(uint64(size))
	}
	body := make([]byte, size)
	if _, err := io.ReadFull(r, body); err != nil {
		return err
	}
	return json.Unmarshal(body, v)
}

func tooLong(size uint64) error {
	return fmt.Errorf("a message of %d bytes is over the limit of %d", size, MaxMessage)
}
