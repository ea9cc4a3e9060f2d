"""Reads the kernel as `jupyter console` does, which ignores update_display_data."""

from jupyter_client.manager import run_kernel

LOOP = """states, _ := renoir.Range(0, 1).Iterate(3, 1000,
	func(s *renoir.Stream, _ *int) *renoir.Stream { return s },
	func(delta *int, _ int) { *delta += 111 },
	func(state *int, delta int) { *state += delta },
	func(*int) bool { time.Sleep(300 * time.Millisecond); return true })
states"""

with run_kernel(kernel_name="renoir") as client:
    shown = []

    def show(message):
        if message["msg_type"] in ("display_data", "execute_result"):
            shown.append(message["content"]["data"]["text/plain"])

    client.execute_interactive(LOOP, output_hook=show, stdin_hook=print, timeout=90)
    assert "1333" in shown[-1].replace(",", ""), shown

    for question in ("Map?", "?Map"):
        page = client.execute_interactive(question, timeout=90)["content"]["payload"][0]["data"]["text/plain"]
        assert "Stream) Map(" in page, page
