package secret

import (
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// storedKey stands for the keys that users have saved: every release must read
// it, and derive the same secrets from it.
const storedKey = "renoir-key-1.AAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh9jDc0p"

func TestStoredKeyKeepsItsMeaning(t *testing.T) {
	for _, text := range []string{storedKey, storedKey + "\n", "\ufeff" + storedKey + "\r\n"} {
		key, err := Parse(text)
		if err != nil {
			t.Fatalf("Parse(%q): %v", text, err)
		}
		if key.Text() != storedKey {
			t.Errorf("Text() = %s", key.Text())
		}
		got, want := hex.EncodeToString(key.Gossip()), "a4c824b3dc58259dffb0325d5eaa66a0d69986787b245f9251213f8fe5a39ea1"
		if got != want {
			t.Errorf("gossip key = %s, want %s", got, want)
		}
	}
}

func TestGeneratedKeysDiffer(t *testing.T) {
	if first, second := Generate(), Generate(); first.Text() == second.Text() {
		t.Error("two keys are equal")
	}
}

func TestBadKeysAreExplainedAndNotQuoted(t *testing.T) {
	body := strings.TrimPrefix(storedKey, prefix)
	for text, want := range map[string]string{
		"correct horse battery staple":    "not a cluster key",
		body:                              "not a cluster key",
		storedKey[:len(storedKey)-4]:      "damaged",
		prefix + "B" + body[1:]:           "damaged",
		storedKey + "\n" + storedKey:      "damaged",
		"renoir-key-2." + body:            "later release",
		"RENOIR_CLUSTER_KEY=" + storedKey: "not a cluster key",
	} {
		_, err := Parse(text)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), text[len(text)-12:]) {
			t.Errorf("Parse(%q) = %v, want %q", text, err, want)
		}
	}
}

func TestKeyDoesNotPrint(t *testing.T) {
	key := Generate()
	holder := struct {
		Exported   Key
		unexported Key
	}{key, key}
	for _, verb := range []string{"%v", "%+v", "%#v"} {
		text := fmt.Sprintf(verb, holder)
		if !strings.Contains(text, "[cluster key]") || len(text) > 200 {
			t.Errorf("%s gives %s", verb, text)
		}
	}
}

func TestLoad(t *testing.T) {
	inFile, inVariable := Generate(), Generate()
	path := filepath.Join(t.TempDir(), "key")
	if err := os.WriteFile(path, []byte(inFile.Text()+"\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv(Variable, inVariable.Text())
	for path, want := range map[string]Key{path: inFile, "": inVariable} {
		if got, err := Load(path); err != nil || got.Text() != want.Text() {
			t.Errorf("Load(%q) gave the wrong key, or %v", path, err)
		}
	}
	t.Setenv(Variable, "")
	for path, want := range map[string]string{
		"":             "no cluster key",
		path + ".gone": "cannot read the cluster key from " + path + ".gone",
		inFile.Text():  "must not be the cluster key itself",
	} {
		_, err := Load(path)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), inFile.Text()) {
			t.Errorf("Load(%q) = %v, want %q", path, err, want)
		}
	}
}
