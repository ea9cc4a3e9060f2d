package kernelspec

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestUserDataFolder(t *testing.T) {
	for _, c := range []struct{ goos, environment, want string }{
		{"linux", "HOME=h", "h/.local/share/jupyter"},
		{"linux", "HOME=h XDG_DATA_HOME=x", "x/jupyter"},
		{"linux", "HOME=h JUPYTER_DATA_DIR=j", "j"},
		{"linux", "", ""},
		{"darwin", "HOME=h XDG_DATA_HOME=x JUPYTER_PLATFORM_DIRS=0", "h/Library/Jupyter"},
		{"darwin", "HOME=h JUPYTER_PLATFORM_DIRS=1", "h/Library/Application Support/Jupyter"},
		{"windows", "USERPROFILE=u APPDATA=a", "a/jupyter"},
		{"windows", "USERPROFILE=u", "u/.jupyter/data"},
		{"windows", "APPDATA=a LOCALAPPDATA=l JUPYTER_PLATFORM_DIRS=1", "l/Jupyter"},
	} {
		variables := map[string]string{}
		for setting := range strings.FieldsSeq(c.environment) {
			name, value, _ := strings.Cut(setting, "=")
			variables[name] = value
		}
		got, err := userData(c.goos, func(name string) string { return variables[name] })
		if filepath.ToSlash(got) != c.want || (err != nil) != (c.want == "") {
			t.Errorf("%s with %s: got %q, %v; want %q", c.goos, c.environment, got, err, c.want)
		}
	}
}

func TestNameCannotBeAPath(t *testing.T) {
	for _, name := range []string{"", "..", "a/b", "two words"} {
		if _, err := Install(Spec{Name: name}, t.TempDir()); err == nil {
			t.Errorf("%q was accepted", name)
		}
	}
}
