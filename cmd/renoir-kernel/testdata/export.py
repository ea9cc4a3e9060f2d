"""Runs cells that show each kind of output, and exports them as JupyterLab does by default."""

import os
import struct

import nbformat
from bs4 import BeautifulSoup
from nbclient import NotebookClient
from nbconvert import HTMLExporter, LatexExporter
from nbformat.v4 import new_code_cell, new_notebook

SETUP = """
type Row struct{ Name string; Size int }
rows := []Row{{"<img src=x>", 1}, {"帝企鹅", 2}}
type Model struct{ Loss float64 }
train := func(pause time.Duration) *renoir.Stream {
	states, _ := renoir.Range(0, 1).Replay(3, Model{8},
		func(s *renoir.Stream, _ *Model) *renoir.Stream { return s },
		func(*int, int) {}, func(m *Model, _ int) { m.Loss /= 2 }, func(*Model) bool { time.Sleep(pause); return true })
	return states
}
loop := train(0).Loop()
"""

# Each cell, with the number of its pictures and the headings of its tables.
CELLS = [
    ('display.Line(rows, "Size", "Size").Title("A line")', 1, []),
    ('display.Bar(rows, "Name", "Size")', 1, []),
    ('display.Heatmap([][]int{{1, 2}})', 1, []),
    ('display.Image([]int{1, 2}, 2)', 1, []),
    ("renoir.Range(0, 9).Shuffle().Explain()", 1, []),
    ("rows", 0, ["Name", "Size"]),
    ("display.Describe(rows)", 0, ["Field", "Median", "Commonest"]),
    ("loop", 1, ["Round", "Loss", "Time"]),
    ("train(200 * time.Millisecond)", 1, ["Round", "Loss", "Time"]),  # it is drawn live first
    ("display.Compare(loop, loop)", 1, ["Loop", "Rounds", "Loss"]),
    ('display.Frames(loop, func(int, Model) *display.Chart { return display.Line(rows, "Size", "Size") })', 1, []),
    ("%stats", 0, ["Replica", "Busy"]),
]

notebook = new_notebook(cells=[new_code_cell(source) for source in [SETUP] + [cell[0] for cell in CELLS]])
NotebookClient(notebook, kernel_name="renoir", timeout=120).execute()
nbformat.validate(notebook)
del notebook.cells[0]

page, _ = HTMLExporter(sanitize_html=True).from_notebook_node(notebook)
areas = BeautifulSoup(page, "html.parser").select(".jp-Cell-outputArea")
assert len(areas) == len(CELLS), len(areas)
for area, (source, pictures, headings) in zip(areas, CELLS):
    text = area.get_text()
    images = area.select("img")
    assert len(images) == pictures and all(i["src"].startswith("data:image/") for i in images), (source, text[:500])
    assert set(headings) <= {bold.get_text() for bold in area.select("b")}, (source, text[:500])
    assert "<" not in text.replace("<img src=x>", ""), (source, text[:500])
    assert ("<img src=x>" in text) == (source in ("rows", "display.Describe(rows)")), (source, text[:500])
    assert ("trust it" in text) == ("Frames" in source), (source, text[:500])

os.environ["PATH"] = ""  # it must need no Inkscape
document, resources = LatexExporter().from_notebook_node(notebook)
drawn = [name for name in resources["outputs"] if "{" + name + "}" in document]
assert len(drawn) == sum(cell[1] for cell in CELLS), drawn
for name in drawn:  # LaTeX sizes a PNG by its resolution
    assert name.endswith(".pdf") or b"pHYs" + struct.pack(">IIB", 7559, 7559, 1) in resources["outputs"][name], name
