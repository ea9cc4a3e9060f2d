package assist

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"unicode"
)

// pathLimit bounds the work in a huge folder.
const pathLimit = 2000

// completePath completes the last part of the path that runs from start to the end of text.
func completePath(text string, start int) (int, []Candidate) {
	folder, prefix := filepath.Split(text[start:])
	entries, _ := os.ReadDir(cmp.Or(folder, ".")) // what cannot be read offers nothing
	var candidates []Candidate
	for _, entry := range entries {
		name := entry.Name()
		hidden := strings.HasPrefix(name, ".") && !strings.HasPrefix(prefix, ".")
		matches := strings.HasPrefix(strings.ToLower(name), strings.ToLower(prefix))
		if hidden || !matches || strings.ContainsFunc(name, needsEscape) {
			continue
		}
		switch info, err := os.Stat(filepath.Join(folder, name)); {
		case err != nil:
		case info.IsDir():
			candidates = append(candidates, Candidate{Text: name + "/", Kind: "folder"})
		default:
			candidates = append(candidates, Candidate{Text: name, Kind: "file", Detail: size(info.Size())})
		}
		if len(candidates) == pathLimit {
			break
		}
	}
	return len(text) - len(prefix), candidates
}

func needsEscape(r rune) bool { return r == '"' || r == '\\' || unicode.IsControl(r) }

func size(bytes int64) string {
	amount, units := float64(bytes), []string{"B", "kB", "MB", "GB", "TB"}
	for amount >= 999.5 && len(units) > 1 {
		amount, units = amount/1000, units[1:]
	}
	return fmt.Sprintf("%.3g %s", amount, units[0])
}
