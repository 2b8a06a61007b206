"""An uploaded file, which is on disk only while it is read."""

import re
import shutil
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

from fastapi import Form, UploadFile
from pydantic import BaseModel, Field

from deogen.errors import UnusableFileError
from deogen.io.files import READ_ERRORS
from deogen.io.lines import read_pieces
from deogen.io.sheets import WORKBOOK_SUFFIXES
from deogen.prediction.setup import Options, Setup, set_up
from deogen.report.results import MOST_BYTES, too_many_bytes
from deogen.server.responses import LARGE_FILE
from deogen.variants.readers.formats import open_variants
from deogen.variants.readers.records import Reading, Source

_LONGEST_NAME = 120


class Upload(BaseModel):
    """A file, with the options of `deogen predict --input`."""

    file: UploadFile = Field(description="A list, table, annotated VCF or MAF; plain or gzipped.")
    protein: str = Field("", description="The protein of rows that name none.")
    offset: int = Field(0, description="Added to positions, as for an assay's target.")
    protein_column: str = ""
    change_column: str = ""
    transcript_column: str = ""
    position_column: str = ""
    ref_column: str = ""
    alt_column: str = ""
    sheet: str = Field("", description="The sheet of an Excel workbook.")
    info: str = Field("", description="A VCF's INFO or annotation fields to keep, as AF,DP.")

    @property
    def name(self) -> str:
        return (self.file.filename or "upload")[-_LONGEST_NAME:]

    @property
    def is_large(self) -> bool:
        return (self.file.size or 0) > LARGE_FILE

    @contextmanager
    def saved(self) -> Iterator[Path]:
        """The file under a harmless likeness of its name, which tells its format and assembly."""
        with TemporaryDirectory(prefix="deogen-") as folder:
            path = Path(folder) / ("_" + re.sub(r"[^A-Za-z0-9.-]", "_", self.name))
            with path.open("wb") as copy:
                shutil.copyfileobj(self.file.file, copy)
            try:
                _check_size(path)
                yield path
            except UnusableFileError as error:
                if error.path != path:
                    raise
                raise UnusableFileError(self.name, error.problem) from None

    def with_offset(self, options: Options) -> Options:
        return options | {"offset": self.offset}

    def read(self, path: Path, options: Options) -> tuple[Setup, Source]:
        named = self.model_dump(exclude={"file", "protein", "offset", "info"})
        reading = Reading(
            **{option: value or None for option, value in named.items()},
            info=self.info.replace(",", " ").split(),
        )
        setup = set_up(self.protein.strip() or None, **self.with_offset(options))
        return setup, open_variants(path, reading, implied=setup.resolver.protein is not None)


UploadForm = Annotated[Upload, Form(media_type="multipart/form-data")]


def _check_size(path: Path) -> None:
    suffix, size = path.suffix.lower(), 0
    if suffix == ".parquet":
        problem = "is Parquet, whose size cannot be told beforehand; use `deogen predict --input`."
        raise UnusableFileError(path, problem)
    # The reader says what is wrong with a damaged file.
    with suppress(*READ_ERRORS, zipfile.BadZipFile):
        if suffix in WORKBOOK_SUFFIXES:
            with zipfile.ZipFile(path) as workbook:
                size = sum(member.file_size for member in workbook.infolist())
        else:
            with suppress(UnusableFileError):
                for piece in read_pieces(path):
                    if (size := size + len(piece)) > MOST_BYTES:
                        break
    if size > MOST_BYTES:
        raise too_many_bytes()
