"""Executes notebooks, each in a new kernel and an empty folder.

A cell that fails is an error. So, without --save, is a cell tagged "repeatable"
whose prints or result differ from those saved.
A notebook's metadata may give flags for its kernel, as {"renoir": {"flags": [...]}}.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import nbformat
from nbclient import NotebookClient

# Outputs that name replicas must not depend on the machine.
DEFAULT_FLAGS = ["-cores", "4"]


def execute(notebook, kernel):
    flags = notebook.metadata.get("renoir", {}).get("flags", DEFAULT_FLAGS)
    with tempfile.TemporaryDirectory() as prefix, tempfile.TemporaryDirectory() as folder:
        subprocess.run([kernel, "install", "-prefix", prefix, *flags], check=True, stdout=subprocess.DEVNULL)
        os.environ["JUPYTER_PATH"] = os.path.join(prefix, "share", "jupyter")
        client = NotebookClient(notebook, timeout=300, record_timing=False, resources={"metadata": {"path": folder}})
        client.execute()
    for cell in notebook.cells:
        if cell.cell_type == "code":
            # A progress bar leaves an empty display behind.
            cell.outputs = [output for output in cell.outputs if output.get("data") != {"text/plain": ""}]
    # The folder is gone, and its name differs in each run.
    return nbformat.reads(nbformat.writes(notebook).replace(folder, "."), as_version=4)


def printed(cell):
    return "".join(output.text for output in cell.outputs if output.output_type == "stream")


def shown(cell, *kinds):
    return [output.data["text/plain"] for output in cell.outputs if output.output_type in kinds]


def repeats(before, after):
    """Notes depend on timing, and so does whether a result is drawn live, as a display."""
    results = shown(after, "execute_result", "display_data")
    return printed(before) == printed(after) and all(result in results for result in shown(before, "execute_result"))


def compare(path, saved, executed):
    for before, after in zip(saved.cells, executed.cells):
        if "repeatable" in before.metadata.get("tags", []) and not repeats(before, after):
            sys.exit(f"{path}: cell {after.execution_count} gives\n{after.outputs}\nbut was saved with\n{before.outputs}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--save", action="store_true", help="replace the saved outputs")
    parser.add_argument("kernel", type=Path, help="the renoir-kernel program")
    parser.add_argument("notebooks", type=Path, nargs="*", help="by default, all that are beside this script")
    args = parser.parse_args()
    for path in args.notebooks or sorted(Path(__file__).parent.glob("*.ipynb")):
        print(path, flush=True)
        notebook = execute(nbformat.read(path, as_version=4), args.kernel.resolve())
        if args.save:
            nbformat.write(notebook, path)
        else:
            compare(path, nbformat.read(path, as_version=4), notebook)


if __name__ == "__main__":
    main()
