GO ?= go
JUPYTER ?= jupyter
JUPYTER_PYTHON ?= python3
TESTFLAGS ?=

.PHONY: build install demo test bench lab notebooks conformance generate clean

build:
	$(GO) build -o bin/ ./cmd/...

# Into GOBIN, by default ~/go/bin.
install:
	$(GO) install ./cmd/...

demo: build
	bin/renoir-repl cmd/renoir-repl/demo.cells

test:
	$(GO) test -timeout 20m $(TESTFLAGS) ./...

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
