// Package protocol reads and writes the Jupyter messaging protocol: connection
// files, and signed messages as lists of frames.
package protocol

import (
	"bytes"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"
)

// Version is the version of the protocol that the kernel speaks.
const Version = "5.4"

// delimiter parts a message's routing frames from its signature.
const delimiter = "<IDS|MSG>"

// signedFrames counts the header, parent header, metadata and content.
const signedFrames = 4

// The reasons for which Decode refuses a message.
var (
	ErrSignature = errors.New("wrong signature")
	ErrReplayed  = errors.New("replayed message")
	ErrMalformed = errors.New("malformed message")
)

var schemes = map[string]func() hash.Hash{
	"hmac-sha1":   sha1.New,
	"hmac-sha224": sha256.New224,
	"hmac-sha256": sha256.New,
	"hmac-sha384": sha512.New384,
	"hmac-sha512": sha512.New,
}

// Message is a message that has been received and verified.
type Message struct {
	Route    [][]byte // frames to put before an answer
	ID       string
	Type     string
	Header   json.RawMessage // to quote as an answer's parent
	ParentID string
	Content  json.RawMessage
}

type header struct {
	ID       string `json:"msg_id"`
	Type     string `json:"msg_type"`
	Session  string `json:"session"`
	Username string `json:"username"`
	Date     string `json:"date"`
	Version  string `json:"version"`
}

// fingerprint is the start of a signature: enough to tell messages apart, and
// small enough to remember every one.
type fingerprint [16]byte

// A Codec signs and verifies one party's messages. It is safe for concurrent use.
type Codec struct {
	key     []byte
	hash    func() hash.Hash
	session string
	sent    atomic.Uint64

	mu   sync.Mutex
	seen map[fingerprint]struct{}
}

// NewCodec returns a Codec. As the protocol has it, an empty key turns
// signatures off.
func NewCodec(scheme, key string) (*Codec, error) {
	newHash, ok := schemes[scheme]
	if !ok && key != "" {
		return nil, fmt.Errorf("the signature scheme %q is not supported; use hmac-sha256", scheme)
	}
	return &Codec{key: []byte(key), hash: newHash, session: rand.Text(), seen: map[fingerprint]struct{}{}}, nil
}

// Encode makes a message and returns its id and frames. Parent is the header of
// the request that caused it, or nil. Content must marshal to a JSON object.
func (c *Codec) Encode(
	route [][]byte, msgType string, parent json.RawMessage, content any,
) (id string, frames [][]byte) {
	if parent == nil {
		parent = json.RawMessage("{}")
	}
	id = c.session + "_" + strconv.FormatUint(c.sent.Add(1), 10)
	h := header{
		ID: id, Type: msgType, Session: c.session, Username: "renoir", Version: Version,
		Date: time.Now().UTC().Format("2006-01-02T15:04:05.000000Z"),
	}
	body := [][]byte{marshal(h), parent, []byte("{}"), marshal(content)}
	signature := hex.AppendEncode(nil, c.sign(body))
	return id, slices.Concat(route, [][]byte{[]byte(delimiter), signature}, body)
}

func marshal(v any) []byte {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(v); err != nil {
		panic(fmt.Sprintf("protocol: %T is not message content: %v", v, err))
	}
	return bytes.TrimSuffix(text.Bytes(), []byte("\n"))
}

// Decode verifies a message before it parses any of it.
func (c *Codec) Decode(frames [][]byte) (Message, error) {
	at := slices.IndexFunc(frames, func(frame []byte) bool { return string(frame) == delimiter })
	if at < 0 || len(frames) < at+2+signedFrames {
		return Message{}, fmt.Errorf("%w: frames are missing", ErrMalformed)
	}
	signature, body := frames[at+1], frames[at+2:][:signedFrames]
	if err := c.verify(signature, body); err != nil {
		return Message{}, err
	}
	for _, frame := range body {
		if !bytes.HasPrefix(bytes.TrimSpace(frame), []byte("{")) || !json.Valid(frame) {
			return Message{}, fmt.Errorf("%w: a frame is not a JSON object", ErrMalformed)
		}
	}
	var own, parent struct {
		ID   string `json:"msg_id"`
		Type string `json:"msg_type"`
	}
	if err := errors.Join(json.Unmarshal(body[0], &own), json.Unmarshal(body[1], &parent)); err != nil {
		return Message{}, fmt.Errorf("%w: %w", ErrMalformed, err)
	}
	if own.ID == "" || own.Type == "" {
		return Message{}, fmt.Errorf("%w: the header lacks msg_id or msg_type", ErrMalformed)
	}
	return Message{
		Route:    frames[:at],
		ID:       own.ID,
		Type:     own.Type,
		Header:   body[0],
		ParentID: parent.ID,
		Content:  body[3],
	}, nil
}

func (c *Codec) sign(body [][]byte) []byte {
	if len(c.key) == 0 {
		return nil
	}
	mac := hmac.New(c.hash, c.key)
	for _, frame := range body {
		mac.Write(frame)
	}
	return mac.Sum(nil)
}

func (c *Codec) verify(signature []byte, body [][]byte) error {
	if len(c.key) == 0 {
		return nil
	}
	given, err := hex.AppendDecode(nil, signature)
	if err != nil || !hmac.Equal(given, c.sign(body)) {
		return ErrSignature
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if _, seen := c.seen[fingerprint(given)]; seen {
		return ErrReplayed
	}
	c.seen[fingerprint(given)] = struct{}{}
	return nil
}
