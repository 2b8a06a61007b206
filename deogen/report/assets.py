"""The styles, scripts and fonts that pages share."""

from pathlib import Path

STATIC = Path(__file__).with_name("static")
FONTS = {weight: STATIC / "fonts" / f"inter-{weight}.ttf" for weight in (400, 600)}
