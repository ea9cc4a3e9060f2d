// Package redact keeps passwords out of messages.
package redact

import (
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"
)

// patterns each match a secret with their last group.
var patterns = sync.OnceValue(func() (compiled []*regexp.Regexp) {
	const quotes = "\"`"
	for _, pattern := range []string{
		// in a URL
		`://[^\s/:@"]*:([^\s"]+)@`,
		`(?i)[?&][\w-]*(?:token|signature|sig|credential|key|secret)=([^\s&` + quotes + `]+)`,
		// as MySQL's driver has it
		`(?:^|[\s` + quotes + `])\w[\w.-]*:([^\s"]+)@(?:tcp|unix|/)`,
		// among settings
		`(?i)\b(?:password|pwd)=('(?:[^'\\]|\\.)*'|\{[^}]*\}|[^\s;&'` + quotes + `]+)`,
		// in Go: a field or a variable, and a call of os.Setenv
		`(?:(?i:password)\s*(?::=|:|=)|AWS_(?:SECRET_ACCESS_KEY|SESSION_TOKEN)",)\s*"([^\s"+,)](?:[^"\\]|\\.)*)"`,
	} {
		compiled = append(compiled, regexp.MustCompile(pattern))
	}
	return compiled
})

// Secrets returns the passwords and tokens in the addresses and connection strings that a text holds.
func Secrets(text string) (secrets []string) {
	for _, pattern := range patterns() {
		for _, match := range pattern.FindAllStringSubmatch(text, -1) {
			secrets = append(secrets, strings.Trim(match[1], "'{}"))
		}
	}
	return secrets
}

// Text returns the text with a star for each character of its Secrets, so that columns stay where they were.
func Text(text string) string {
	for _, pattern := range patterns() {
		text = pattern.ReplaceAllStringFunc(text, func(match string) string {
			at := pattern.FindStringSubmatchIndex(match)
			if at == nil {
				return match
			}
			return match[:at[2]] + strings.Repeat("*", utf8.RuneCountInString(match[at[2]:at[3]])) + match[at[3]:]
		})
	}
	return text
}
