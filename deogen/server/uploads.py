"""An uploaded file, which is on disk only while it is read."""

import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import numpy as np
import pyarrow as pa
from fastapi import Form, UploadFile
from pydantic import BaseModel, Field

from deogen.errors import UnusableFileError, UsageError
from deogen.io.lines import FileTooLargeError
from deogen.prediction.setup import Options, Setup, set_up
from deogen.report.results import MOST_BYTES, too_many_bytes
from deogen.variants.readers.formats import open_variants
from deogen.variants.readers.records import Reading, Source

_LONGEST_NAME = 120


class Upload(BaseModel):
    """A file, with the options of `deogen predict --input`."""

    file: UploadFile = Field(description="A list, table, VCF or MAF; plain or gzipped.")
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
    assembly: str = Field("", description="GRCh38 or GRCh37, if the file does not say.")
    rows: str = Field(
        "",
        pattern=r"^([\d ]*|none)$",
        description="Give only these results, in this order, as in `3 1 2`.",
    )

    @property
    def name(self) -> str:
        return (self.file.filename or "upload")[-_LONGEST_NAME:]

    @contextmanager
    def saved(self) -> Iterator[Path]:
        """The file under a harmless likeness of its name, which tells its format and assembly."""
        with TemporaryDirectory(prefix="deogen-") as folder:
            path = Path(folder) / ("_" + re.sub(r"[^A-Za-z0-9.-]", "_", self.name))
            with path.open("wb") as copy:
                shutil.copyfileobj(self.file.file, copy)
            try:
                yield path
            except FileTooLargeError:
                raise too_many_bytes() from None
            except UnusableFileError as error:
                if error.path != path:
                    raise
                raise UnusableFileError(self.name, error.problem) from None

    def options(self, options: Options) -> Options:
        return (
            options
            | {"offset": self.offset}
            | ({"assembly": self.assembly} if self.assembly else {})
        )

    def chosen(self, tables: Iterable[pa.Table]) -> Iterable[pa.Table]:
        """The results that `rows` names."""
        if not self.rows:
            return tables
        table = pa.concat_tables(tables)
        numbers = self.rows.removeprefix("none").split()
        if len(numbers) > len(table) or not all(
            len(one) < 9 and 1 <= int(one) <= len(table) for one in numbers
        ):
            raise UsageError(f"The file has {len(table):,} results; choose rows among them.")
        return [table.take(np.array(numbers, np.int64) - 1)]

    def read(self, path: Path, options: Options) -> tuple[Setup, Source]:
        named = self.model_dump(exclude={"file", "protein", "offset", "info", "assembly", "rows"})
        reading = Reading(
            **{option: value or None for option, value in named.items()},
            info=self.info.replace(",", " ").split(),
        )
        setup = set_up(self.protein.strip() or None, **self.options(options))
        implied = setup.resolver.protein is not None
        return setup, open_variants(path, reading, implied=implied, most_bytes=MOST_BYTES)


UploadForm = Annotated[Upload, Form(media_type="multipart/form-data")]
