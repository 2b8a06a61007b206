"""The columns of a table that give a chromosome, a position, two alleles and the assembly."""

import re
from collections import Counter
from collections.abc import Sequence

from deogen.io.sheets import Row
from deogen.io.tables import plain_name
from deogen.variants.errors import UnreadableError, UnsupportedError, VariantError, quoted
from deogen.variants.hgvs import GenomicChange
from deogen.variants.notation import Mention
from deogen.variants.readers.records import assembly_named_in, names_other_genome
from deogen.variants.readers.tables import (
    ALT_BASES,
    ASSEMBLY,
    BASE_END,
    BASE_POSITION,
    CHROMOSOME,
    REF_BASES,
    site_columns,
)

_ALLELE = re.compile(r"[ACGTN]+|-|\*|<.+>")  # an empty cell is missing, not a deletion
_BUILDS = {"37": "GRCh37", "19": "GRCh37", "38": "GRCh38"}  # as MAF has them


class Coordinates:
    """`columns` are found by their names or else by what they hold; there are four or none."""

    def __init__(self, header: Row, sample: Sequence[Row]) -> None:
        names = [plain_name(name) for name in header]

        def first(usual: Sequence[str]) -> list[int]:
            return [names.index(name) for name in usual if name in names][:1]

        def fit(columns: Sequence[int]) -> bool:
            found = (_change_in(row, columns, "") for row in sample)
            return len(columns) == 4 and 2 * sum(map(bool, found)) >= len(sample)

        named = first(CHROMOSOME) + first(BASE_POSITION) + first(REF_BASES) + first(ALT_BASES)
        by_content = Counter(tuple(site_columns(row)) for row in sample).most_common(1)
        options = [named, *(list(columns) for columns, _ in by_content)]
        self.columns = next(filter(fit, options), [])
        if not self.columns and len(named) == 4 and _hold_bases(sample, named[2:]):
            self.columns = named  # so that each row can say what is wrong with its position
        self._ends = []
        if self.columns and "start" in names[self.columns[1]]:
            self._ends = first(BASE_END)
        elif self.columns and self.columns != named:
            self._ends = list(range(self.columns[1] + 1, self.columns[2]))
        self._other_allele = first(["tumorseqallele1"])
        self._builds = first(ASSEMBLY)
        builds = {self._assembly_of(row) for row in sample} - {""}
        self.assembly = builds.pop() if len(builds) == 1 else ""

    def _assembly_of(self, row: Row) -> str:
        for column in self._builds:
            return _BUILDS.get(row[column]) or assembly_named_in(row[column][:50])
        return ""

    def text_of(self, row: Row) -> str:
        return ":".join(row[column] for column in self.columns)

    def fault_in(self, row: Row) -> Mention:
        if error := self._misplaced(row):
            return Mention("", "", error=error)
        text = quoted(self.text_of(row))
        problem = f"{text} is not a chromosome, a position with all its digits, and two alleles."
        return Mention("", "", error=UnreadableError(problem))

    def change_in(self, row: Row) -> GenomicChange | None:
        columns = self.columns
        if self._other_allele and row[columns[2]] == row[columns[3]]:
            columns = columns[:3] + self._other_allele  # in a MAF, either may be the new one
        return None if self._misplaced(row) else _change_in(row, columns, self._assembly_of(row))

    def _misplaced(self, row: Row) -> VariantError | None:
        """Why the position cannot be taken as it stands, if so."""
        for column in self._builds:
            if names_other_genome(build := row[column][:50]):
                return UnsupportedError(
                    f"The assembly {quoted(build)} is neither GRCh38 nor GRCh37; lift the variant "
                    "over, or give its protein change."
                )
        for column in self._ends:
            start, ref, alt = (row[column] for column in self.columns[1:])
            start, end = _base_position(start), _base_position(row[column])
            has_length = (ref.isalpha() and alt.isalpha() and len(ref) == len(alt)) or ref == "N"
            if has_length and start and end and int(end) - int(start) >= len(ref):
                return UnsupportedError(
                    f"The span {start}-{end} is longer than the allele {quoted(ref)}, as in a BED "
                    "file, which counts from 0; give the first base's position, counted from 1."
                )
        return None


def _hold_bases(sample: Sequence[Row], columns: Sequence[int]) -> bool:
    cells = [row[column].upper() for row in sample for column in columns]
    return 2 * sum(bool(_ALLELE.fullmatch(cell)) for cell in cells) > len(cells)


def _change_in(row: Row, columns: Sequence[int], assembly: str) -> GenomicChange | None:
    chromosome, position, ref, alt = (row[column] for column in columns)
    position, ref, alt = _base_position(position), ref.upper(), alt.upper()
    if chromosome and position and _ALLELE.fullmatch(ref) and _ALLELE.fullmatch(alt):
        return GenomicChange(chromosome, int(position), ref, alt, assembly)
    return None


def _base_position(text: str) -> str:
    """The digits of 7675088, 7,675,088 or 7675088.0; 7.68E+06 has lost some."""
    if re.fullmatch(r"[0-9]{1,3}(?:[,.'\s][0-9]{3}){1,2}", text) and not text[1:].endswith(".000"):
        return re.sub(r"\D", "", text)
    whole = re.fullmatch(r"([0-9]{1,10})(?:[,.]00?)?", text)
    return whole[1] if whole else ""


def whole_number(text: str) -> str:
    """A residue's number as a sheet shows it: 1,699, 1.699, 175.0 or 1.75E+02; 2.000 is unclear."""
    if re.fullmatch(r"\d\d?[,.'\s](?!000)\d{3}|\d+[,.]00?", text):
        return re.sub(r"[,.]00?$|\D", "", text)
    if re.fullmatch(r"\d\.\d+[eE]\+?0?[0-4]", text) and float(text).is_integer():
        return str(int(float(text)))
    return text
