GO ?= go
JUPYTER ?= jupyter
JUPYTER_PYTHON ?= python3
TESTFLAGS ?=
# For -version. The go command records no commit under GOFLAGS=-buildvcs=false.
COMMIT ?= $(shell test -e .git && git describe --always --dirty --abbrev=12 --exclude '*' 2>/dev/null)
STAMP = -ldflags '-X github.com/renoir-go/renoir/cmd/renoir-repl/internal/repl.commit=$(COMMIT)'

.PHONY: build install demo test bench lab notebooks conformance generate clean

# Without cgo the binaries are static, so they can be copied to any host.
build:
	CGO_ENABLED=0 $(GO) build $(STAMP) -o bin/ ./cmd/...

# Into GOBIN, by default ~/go/bin.
install:
	CGO_ENABLED=0 $(GO) install $(STAMP) ./cmd/...

demo: build
	bin/renoir-repl cmd/renoir-repl/demo.cells

# go test shows no skips without -v.
test:
	$(GO) test -timeout 20m $(TESTFLAGS) ./...
	@[ -n "$$RENOIR_TEST_POSTGRES" ] && [ -n "$$RENOIR_TEST_S3" ] || echo "Skipped: PostgreSQL and S3. Start them with: . .ci/servers"
	@[ -n "$$READERS_PYTHON" ] || echo 'Skipped: pandas and DuckDB as readers. Set READERS_PYTHON=$$(.ci/install-readers)'
	@$(JUPYTER_PYTHON) -c 'import jupyter_kernel_test, nbclient, nbconvert' 2>/dev/null || echo 'Skipped: Jupyter. Set JUPYTER_PYTHON=$$(.ci/install-jupyter)'
	@[ "$$(id -u)" = 0 ] || echo "Skipped: network namespaces and other users' files, which take root"

bench:
	$(GO) test -p 1 -run '^$$' -bench . -timeout 30m ./...

lab: build
	@$(JUPYTER) lab --version >/dev/null 2>&1 || { echo "JupyterLab is missing. Get it with 'pip install jupyterlab' or 'conda install -c conda-forge jupyterlab'."; exit 1; }
	bin/renoir-kernel install
	bin/renoir-kernel install -name renoir-peers -cores 2 -local-peers 2
	$(JUPYTER) lab notebooks/01-tour.ipynb

# Executes every notebook again and saves its outputs.
notebooks: build
	$(JUPYTER_PYTHON) notebooks/execute.py --save bin/renoir-kernel

# Compares the interpreter with the compiler: on the toolchain's Example functions and GOROOT/test, and on random programs for FOR.
FOR ?= 20m
conformance:
	$(GO) test ./interp/internal/conformance -v -timeout 0 -run 'Examples|Suite|Random' -examples -suite -for $(FOR)

generate:
	$(GO) generate ./...

clean:
	rm -rf bin
