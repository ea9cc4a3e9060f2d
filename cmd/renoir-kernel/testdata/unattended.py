"""Runs a notebook as a scheduler would: with no Go on the PATH, and its parameters in the environment."""

import os

import nbformat
from nbclient import NotebookClient

os.environ.update(PATH=os.getcwd(), DAY="2026-03-01", RATE="0.5")
cells = [
    """day := cmp.Or(os.Getenv("DAY"), "2026-01-01")
rate, err := strconv.ParseFloat(cmp.Or(os.Getenv("RATE"), "0.1"), 64)
if err != nil {
	panic(err)
}""",
    "%mode native",
    "fmt.Println(day, renoir.Range(0, 10).Filter(func(n int) bool { return float64(n)*rate < 2 }).Count())",
]
notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(cell) for cell in cells])
NotebookClient(notebook, kernel_name="renoir", timeout=180).execute()
printed = [output.text for output in notebook.cells[-1].outputs if output.output_type == "stream"]
assert printed == ["2026-03-01 4\n"], notebook.cells[-1].outputs
