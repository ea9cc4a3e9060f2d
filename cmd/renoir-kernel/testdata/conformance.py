"""Jupyter's own tests for kernels. The kernel "renoir" must be installed."""

import sys
import unittest

import jupyter_kernel_test


class Protocol(jupyter_kernel_test.KernelTests):
    kernel_name = "renoir"
    language_name = "go"
    file_extension = ".go"

    code_hello_world = 'fmt.Println("hello, world")'
    code_stderr = 'fmt.Fprintln(os.Stderr, "careful")'
    code_generate_error = 'panic("no")'
    code_page_something = "renoir.Range?"
    code_inspect_sample = "renoir.Range"

    completion_samples = [
        {"text": "renoir.Range(0, 3).Shuf", "matches": {"Shuffle"}},
        {"text": '"é😀" + strings.ToUpp', "matches": {"ToUpper", "ToUpperSpecial"}},
    ]
    complete_code_samples = ["1 + 2", "func f() {\n}", "%vars"]
    incomplete_code_samples = ["func f() {", "renoir.Range(0, 3).", "s := `a"]
    invalid_code_samples = ["f(1))"]

    code_execute_result = [
        {"code": "6 * 7", "result": "42"},
        {"code": "renoir.Range(0, 100).Count()", "result": "100"},
        {"code": "renoir.Range(0, 3)", "mime": "text/html"},
    ]
    code_display_data = [
        {"code": 'display.Show(display.HTML("<b>bold</b>"))', "mime": "text/html"},
        {"code": 'display.Show(display.Markdown("**bold**"))', "mime": "text/markdown"},
        {"code": "display.Show(1)", "mime": "text/plain"},
    ]
    code_history_pattern = "6 ? 7"
    supported_history_operations = ("tail", "range", "search")

    # No cell can clear its output: what changes is updated in place.
    test_clear_output = None


# Debian 12 has a release from before these tests.
if hasattr(jupyter_kernel_test, "IopubWelcomeTests"):

    class Welcome(jupyter_kernel_test.IopubWelcomeTests):
        kernel_name = "renoir"
        support_iopub_welcome = True


if __name__ == "__main__":
    result = unittest.main(exit=False, verbosity=2).result
    sys.exit(0 if result.wasSuccessful() and not result.skipped else 1)
