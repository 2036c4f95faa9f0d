"""Pages in headless Chromium, served from a loopback server that notes every request."""

import html
import json
import os
import re
import shutil
import subprocess
import threading
from collections.abc import Mapping
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

_FLAGS = """--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
--disable-component-update --disable-sync --no-proxy-server --virtual-time-budget=5000 --dump-dom"""

# A report runs no script, so this page frames each one and looks inside.
_HARNESS = """<!doctype html><link rel="icon" href="data:,"><pre></pre><script type="module">
const seen = {};
for (const [name, width, scheme] of VIEWS) {
  const frame = document.createElement("iframe");
  frame.src = `/${name}`;
  frame.style.cssText = `width: ${width}px; height: 800px; color-scheme: ${scheme}`;
  await new Promise(loaded => { frame.onload = loaded; document.body.append(frame); });
  seen[`${name} ${width} ${scheme}`] = (PROBE)(frame.contentDocument);
  frame.remove();
}
document.querySelector("pre").textContent = JSON.stringify(seen);
</script>"""


def look(
    pages: Mapping[str, str], views: list[tuple[str, int, str]], probe: str, folder: Path
) -> tuple[dict[str, dict], set[str]]:
    """What `probe`, a function of a document, returns for each view; and the paths that were asked for."""
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if program is None:
        (pytest.fail if os.environ.get("IDLINT_REQUIRE_TOOLS") else pytest.skip)("Chromium is not installed")
    served = {"": _HARNESS.replace("VIEWS", json.dumps(views)).replace("PROBE", probe), **pages}
    requested = set()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            requested.add(self.path[1:])
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write(served.get(self.path[1:], "").encode())

        def log_message(self, *_):
            pass

    as_root = ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}/"
        try:
            done = subprocess.run(
                [program, *_FLAGS.split(), *as_root, f"--user-data-dir={folder}", address],
                capture_output=True,
                encoding="utf-8",
                timeout=120,
                check=False,
            )
        finally:
            server.shutdown()
    answer = re.search("<pre>(.+?)</pre>", done.stdout, re.DOTALL)
    assert answer, done.stderr
    return json.loads(html.unescape(answer[1])), requested - {""}
