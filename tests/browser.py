"""Open a report in a headless browser."""

import json
import os
import re
import shutil
import subprocess
from html import unescape

import pytest


def numbers_of(page):
    return json.loads(re.search(r'type="application/json">(.*?)</script>', page)[1])["sections"]


def seen_in_browser(page, script, folder):
    """Run a script after the page's own, and give the JSON that it leaves in the title."""
    browser = shutil.which("chromium") or shutil.which("google-chrome")
    if not browser:
        pytest.skip("Chromium is not installed")
    path = folder / "x.html"
    path.write_text(page.replace("</body>", script), "utf-8")
    flags = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"]
    flags += ["--disable-background-networking", "--disable-component-update"]
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        flags.append("--no-sandbox")
    command = [browser, *flags, f"--user-data-dir={folder / 'user'}", "--dump-dom", path.as_uri()]
    shown = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120).stdout
    return json.loads(unescape(re.search("<title>(.*?)</title>", shown)[1]))
