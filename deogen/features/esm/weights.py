"""ESM-2's weights, from a folder or from Hugging Face."""

from functools import cache
from pathlib import Path

from huggingface_hub import snapshot_download
from safetensors import SafetensorError

from deogen.errors import UnusableFileError
from deogen.features.esm.arithmetic import fastest_arithmetic
from deogen.features.esm.network import Network


def weights_folder(name: str) -> Path:
    if Path(name).is_dir():
        return Path(name)
    files = ["config.json", "vocab.txt", "model.safetensors"]
    try:
        return Path(snapshot_download(name, allow_patterns=files))
    except (OSError, ValueError) as error:
        raise UnusableFileError(
            name, "is no folder and cannot be downloaded: name a copy of ESM-2 with --esm FOLDER."
        ) from error


@cache
def load_network(name: str) -> Network:
    try:
        return Network(weights_folder(name), fastest_arithmetic())
    except (OSError, KeyError, ValueError, SafetensorError) as error:
        raise UnusableFileError(name, f"does not hold ESM-2 in safetensors ({error}).") from error
