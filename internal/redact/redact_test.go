package redact

import (
	"slices"
	"strings"
	"testing"
)

func TestSecretsAreFoundAndHidden(t *testing.T) {
	for text, secret := range map[string]string{
		`SQL("pgx", "postgres://ann:s3cr@t@db:5432/shop", q)`: "s3cr@t",
		`host=db password=hunter2 user=ann`:                   "hunter2",
		`host=db password='two words' user=ann`:               "two words",
		`Server=db;Pwd={a;b};`:                                "a;b",
		`ann:hunter2@tcp(db)/shop`:                            "hunter2",
		`https://host/a.csv?id=1&X-Amz-Signature=abc123`:      "abc123",
		`kafka.Cluster{User: "ann", Password: "hunter2"}`:     "hunter2",
		`os.Setenv("AWS_SECRET_ACCESS_KEY", "hun/ter2")`:      "hun/ter2",
	} {
		hidden := Text(text)
		if !slices.Contains(Secrets(text), secret) || strings.Contains(hidden, secret) || len(hidden) != len(text) {
			t.Errorf("%s has the secrets %q, and becomes %s", text, Secrets(text), hidden)
		}
	}
	for _, text := range []string{
		`password := os.Getenv("P")`, `f("password=" + p + " user=ann")`,
		"https://host:8080/a?b=c", "mailto:ann@example.com", "m[key]=1",
	} {
		if Text(text) != text {
			t.Errorf("%s becomes %s", text, Text(text))
		}
	}
}
