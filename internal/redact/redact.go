// Package redact keeps passwords out of messages.
package redact

import (
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"
)

// patterns each match a secret with their last group.
var patterns = sync.OnceValue(func() []*regexp.Regexp {
	return []*regexp.Regexp{
		regexp.MustCompile(`://[^\s/:@"]*:([^\s"]+)@`),                                                   // in a URL
		regexp.MustCompile(`(?:^|[\s"` + "`" + `])\w[\w.-]*:([^\s"]+)@(?:tcp|unix|/)`),                   // as MySQL's driver has it
		regexp.MustCompile(`(?i)\b(?:password|pwd)=('(?:[^'\\]|\\.)*'|\{[^}]*\}|[^\s;&"'` + "`" + `]+)`), // among settings
		regexp.MustCompile(`(?i)[?&][\w-]*(?:token|signature|sig|credential|key|secret)=([^\s&"` + "`" + `]+)`),
	}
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
