"""Retake the screenshots of the README and docs/web.md: python -m docs.images.retake"""

from pathlib import Path

from benchmarks.serving import chromium, running_server

folder = Path(__file__).parent
with running_server() as server, chromium() as browser:
    page = browser.new_page(viewport={"width": 1240, "height": 1180})
    page.goto(f"{server.url}/#/explain/P36897/N45S")
    page.wait_for_selector(".heat-map")
    page.screenshot(path=folder / "application.png")
    page.locator(".landscape").screenshot(path=folder / "protein.png")
