"""Where shipped data and the user's cache are."""

import os
from pathlib import Path
from typing import Literal

_PACKAGE = Path(__file__).parent


def shipped(folder: Literal["features", "models"]) -> Path:
    """A data folder: inside the package when installed, beside it in a checkout."""
    installed = _PACKAGE / "data"
    return (installed if installed.is_dir() else _PACKAGE.parent) / folder


def cache_folder() -> Path:
    """Downloads and tables parsed from them: `DEOGEN_CACHE`, or the platform's cache folder."""
    from platformdirs import user_cache_path

    return Path(os.environ.get("DEOGEN_CACHE") or user_cache_path("deogen"))
