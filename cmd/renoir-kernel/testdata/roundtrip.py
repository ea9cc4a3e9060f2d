"""Runs a trivial cell as often as is asked, and prints the median time in seconds."""

import statistics
import sys
import time

from jupyter_client.manager import start_new_kernel

manager, client = start_new_kernel(kernel_name="renoir")
try:
    times = []
    for i in range(int(sys.argv[1])):
        start = time.perf_counter()
        reply = client.execute_interactive(f"{i} + 1", timeout=60, output_hook=lambda _: None)
        times.append(time.perf_counter() - start)
        assert reply["content"]["status"] == "ok", reply
    print(statistics.median(times))
finally:
    client.stop_channels()
    manager.shutdown_kernel()
