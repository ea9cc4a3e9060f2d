package editor

import (
	"bytes"
	"io"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/chzyer/readline"

	"github.com/renoir-go/renoir/internal/lazy"
)

// Keys that readline does not know. They pass through it as Unicode
// noncharacters, which no text holds.
const (
	keyText    rune = '\ufdd0' + iota // text typed at once or pasted; it waits in input.texts
	keyPasting                        // the Enter that follows is part of a paste
	keyNewLine
	keyDelete
	keyEscape
	keyBackTab
	keyUp
	keyDown
	keyHelp
	keyFirst
	keyLast
	keyLimit
)

const (
	escape     = "\x1b"
	pasteStart = "\x1b[200~"
	pasteEnd   = "\x1b[201~"
	// keyGap is longer than any pause within a key's sequence or a paste, and shorter than any between keys.
	keyGap = 25 * time.Millisecond
)

// sequences gives what readline is to read for each escape sequence, without
// its first byte. Any other sequence is dropped.
var sequences = func() map[string]string {
	table := map[string]string{}
	for meaning, spellings := range map[string][]string{
		string(keyUp):                        {"[A", "OA"},
		string(keyDown):                      {"[B", "OB"},
		string(rune(readline.CharForward)):   {"[C", "OC"},
		string(rune(readline.CharBackward)):  {"[D", "OD"},
		string(rune(readline.CharLineStart)): {"[H", "OH", "[1~", "[7~"},
		string(rune(readline.CharLineEnd)):   {"[F", "OF", "[4~", "[8~"},
		string(rune(readline.CharPrev)):      {"[5~"},
		string(rune(readline.CharNext)):      {"[6~"},
		string(keyDelete):                    {"[3~"},
		string(keyBackTab):                   {"[Z"},
		string(keyHelp):                      {"OP", "[11~", "[[A", "h"},
		string(keyNewLine):                   {"\r", "\n", "[13;2u", "[27;2;13~"},
		string(keyFirst):                     {"<", "[1;5H"},
		string(keyLast):                      {">", "[1;5F"},
		escape + "b":                         {"b", "[1;5D", "[1;3D"},
		escape + "f":                         {"f", "[1;5C", "[1;3C"},
		escape + "d":                         {"d", "[3;5~"},
		escape + "\x7f":                      {"\x7f", "\b"},
	} {
		for _, spelling := range spellings {
			table[spelling] = meaning
		}
	}
	return table
}()

var wholeSequence = lazy.Regexp(`^\x1b(?:\[\[.|\[[0-?]*[ -/]*[@-Z\\-~]|O.|[^\[O\x1b])`)

// An input stands between the terminal and readline, and hands over a key at a
// time. It takes pastes out of the stream, whether or not the terminal marks
// them, because readline would take their tabs for keys and is slow over them.
type input struct {
	terminal io.Reader
	ready    func(within time.Duration) bool // whether the terminal has more to read
	texts    chan string
	unread   []byte
	pasting  bool // unread arrived at once and held several lines

	// These are set only while readline is not reading.
	leaving    []string // keys to pass on as Enter
	typedAhead bool     // keys came while the terminal was reading lines
}

func (in *input) Close() error { return nil }

func (in *input) Read(p []byte) (int, error) {
	for {
		if len(in.unread) == 0 {
			if err := in.fill(); err != nil {
				return 0, err
			}
			if in.typedAhead { // Linux has stored Ctrl-D as NUL
				in.unread, in.typedAhead = bytes.ReplaceAll(in.unread, []byte{0}, []byte{readline.CharDelete}), false
			}
			in.pasting = bytes.ContainsAny(bytes.TrimRight(in.unread, "\r\n"), "\r\n")
		}
		key, err := in.nextKey()
		if slices.Contains(in.leaving, key) {
			key = "\r"
		}
		if key != "" || err != nil {
			return copy(p, key), err
		}
	}
}

// fill waits for input, and takes the whole of a burst.
func (in *input) fill() error {
	const burst = 512
	buffer := make([]byte, 4096)
	for {
		n, err := in.terminal.Read(buffer)
		in.unread = append(in.unread, buffer[:n]...)
		if n == 0 && err != nil {
			return err
		}
		if n > 0 && (len(in.unread) < burst || !in.ready(keyGap)) {
			return nil
		}
	}
}

func (in *input) take(n int) string {
	taken := string(in.unread[:n])
	in.unread = in.unread[n:]
	return taken
}

// nextKey consumes the start of unread, and returns "" if it means nothing.
func (in *input) nextKey() (string, error) {
	if n := in.textLength(); n > 0 {
		return in.text(in.take(n)), nil
	}
	switch first := in.unread[0]; {
	case first >= utf8.RuneSelf:
		return "", in.fill() // the rest of a character
	case first == escape[0]:
		return in.sequence()
	case first == '\r' || first == '\n':
		if in.take(1) == "\r" && bytes.HasPrefix(in.unread, []byte("\n")) {
			in.take(1)
		}
		if len(in.unread) > 0 {
			return string(keyPasting) + "\r", nil
		}
		return "\r", nil
	}
	return strings.Trim(in.take(1), "\x00"), nil // readline takes NUL for the end of input
}

func (in *input) textLength() int {
	n := 0
	for utf8.FullRune(in.unread[n:]) {
		r, size := utf8.DecodeRune(in.unread[n:])
		if isKey := r < ' ' || r == readline.CharBackspace; isKey && (r != '\t' || !in.tabIsText(n)) {
			break
		}
		n += size
	}
	return n
}

// tabIsText tells a pasted tab from a request for completion that was typed
// ahead, which is followed by nothing, by another key, or by what can follow a name.
func (in *input) tabIsText(at int) bool {
	next := bytes.TrimLeft(in.unread[at:], "\t")
	return in.pasting || len(next) > 0 && next[0] >= ' ' && !strings.ContainsRune(`.,()[{"`+"\x7f", rune(next[0]))
}

func (in *input) text(text string) string {
	if r, size := utf8.DecodeRuneInString(text); size == len(text) && isText(r) {
		return text
	}
	in.texts <- strings.ToValidUTF8(text, string(utf8.RuneError))
	return string(keyText)
}

// isText reports whether a key stands for itself.
func isText(key rune) bool {
	return key >= ' ' && key != readline.CharBackspace && (key < keyText || key >= keyLimit)
}

func (in *input) sequence() (string, error) {
	length := len(wholeSequence().Find(in.unread))
	switch {
	case length == 0 && len(in.unread) < len(pasteStart) && in.ready(keyGap):
		return "", in.fill()
	case length == 0:
		in.take(1)
		return string(keyEscape), nil
	}
	sequence := in.take(length)
	if sequence != pasteStart {
		return sequences[sequence[1:]], nil
	}
	for !bytes.Contains(in.unread, []byte(pasteEnd)) {
		if err := in.fill(); err != nil {
			return "", err
		}
	}
	pasted := in.take(bytes.Index(in.unread, []byte(pasteEnd)))
	in.take(len(pasteEnd))
	return in.text(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(pasted)), nil
}
