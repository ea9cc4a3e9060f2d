"""Interrupts, input and restarts through jupyter_client, over the transport that is given."""

import sys

from jupyter_client import KernelManager

TIMEOUT = 60


def run(code, when_printed=lambda: None, answer=None):
    """Returns the reply's status and all that the cell printed."""
    printed = []

    def on_output(message):
        if message["msg_type"] == "stream":
            printed.append(message["content"]["text"])
            when_printed()

    reply = client.execute_interactive(
        code, timeout=TIMEOUT, output_hook=on_output, allow_stdin=True, stdin_hook=lambda _: client.input(answer)
    )
    return reply["content"]["status"], "".join(printed)


def expect(got, want):
    assert got == want, f"got {got}, want {want}"


manager = KernelManager(kernel_name="renoir", transport=sys.argv[1])
manager.start_kernel()
try:
    client = manager.client()
    client.start_channels()
    client.wait_for_ready(timeout=TIMEOUT)

    expect(run("var n int\nfmt.Scan(&n)\nfmt.Print(n)", answer="42"), ("ok", "42"))
    expect(run('fmt.Print("spinning")\nfor {}', when_printed=manager.interrupt_kernel), ("error", "spinning"))
    expect(run("fmt.Print(n)"), ("ok", "42"))

    for killed in (False, True):
        run("n := 1")
        manager.restart_kernel(now=killed)
        client.wait_for_ready(timeout=TIMEOUT)
        expect(run("fmt.Print(n)"), ("error", ""))
    client.stop_channels()
finally:
    manager.shutdown_kernel()
