package main

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"testing"
)

var findPython = sync.OnceValues(func() (string, error) {
	python := cmp.Or(os.Getenv("JUPYTER_PYTHON"), "python3")
	return python, exec.Command(python, "-c", "import jupyter_kernel_test, nbclient, nbconvert").Run()
})

// python prepares to run a script beside a real Jupyter that has only this
// kernel. Without Jupyter the test is skipped, but in CI it fails.
func python(t testing.TB, script string, args ...string) *exec.Cmd {
	t.Helper()
	path, err := findPython()
	if err != nil {
		stop := t.Skipf
		if os.Getenv("CI") == "true" {
			stop = t.Fatalf
		}
		stop("not run: %s cannot import jupyter_kernel_test, nbclient and nbconvert (%v); use JUPYTER_PYTHON=$(.ci/install-jupyter)", path, err)
	}
	script, err = filepath.Abs(script)
	must(t, err)
	_, err = os.Stat(script) // so that Go's test cache sees it change
	must(t, err)
	prefix := t.TempDir()
	output(t, exec.Command(program(t), "install", "-prefix", prefix))
	data := filepath.Join(prefix, "share", "jupyter")

	cmd := exec.CommandContext(t.Context(), path, append([]string{script}, args...)...)
	cmd.Dir = prefix
	cmd.Env = append(os.Environ(), "JUPYTER_PATH="+data, "JUPYTER_DATA_DIR="+data)
	return cmd
}

func TestJupyterKernelTest(t *testing.T) {
	t.Parallel()
	output(t, python(t, "testdata/conformance.py"))
}

func TestJupyterClientLifecycle(t *testing.T) {
	t.Parallel()
	for _, transport := range []string{"tcp", "ipc"} {
		t.Run(transport, func(t *testing.T) {
			if transport == "ipc" && runtime.GOOS == "windows" {
				t.Skip("Jupyter has no ipc on Windows")
			}
			output(t, python(t, "testdata/lifecycle.py", transport))
		})
	}
}

func TestJupyterConsoleSeesALoopsEndAndGetsHelp(t *testing.T) {
	t.Parallel()
	output(t, python(t, "testdata/console.py"))
}

func TestJupyterCompilesWithoutGoOnItsPathAndPassesParameters(t *testing.T) {
	t.Parallel()
	cmd := python(t, "testdata/unattended.py")
	cmd.Env = append(cmd.Env, "RENOIR_CACHE="+t.TempDir())
	output(t, cmd)
}

func TestJupyterExportsEveryChartAndHeading(t *testing.T) {
	t.Parallel()
	output(t, python(t, "testdata/export.py"))
}

func TestJupyterExecutesNotebooks(t *testing.T) {
	t.Parallel()
	folder, err := filepath.Abs("../../notebooks")
	must(t, err)
	notebooks, _ := filepath.Glob(filepath.Join(folder, "*.ipynb"))
	if len(notebooks) == 0 {
		t.Fatal("there are no notebooks")
	}
	for _, notebook := range notebooks {
		t.Run(filepath.Base(notebook), func(t *testing.T) {
			t.Parallel()
			output(t, python(t, filepath.Join(folder, "execute.py"), program(t), notebook))
		})
	}
}

// BenchmarkJupyterRoundTrip times a trivial cell, from jupyter_client's request
// until it has both the reply and the idle status.
func BenchmarkJupyterRoundTrip(b *testing.B) {
	const cells = 200
	var median float64
	for b.Loop() {
		var err error
		printed := output(b, python(b, "testdata/roundtrip.py", strconv.Itoa(cells)))
		median, err = strconv.ParseFloat(strings.TrimSpace(printed), 64)
		must(b, err)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median*1000, "ms/cell")
}
