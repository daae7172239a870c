"""Reading a CSV file as spreadsheets save it."""

import csv
import io
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from core import CheckpointError

SEPARATORS = ",;\t|"
MAX_BYTES = 256 << 20
HEADER_WITHIN = 30  # rows; titles and notes may stand above it


class Row(NamedTuple):
    line: int
    cells: dict[str, str]
    """By the column's name in lower case."""


def read_sheet(path: Path, *required: Sequence[str]) -> list[Row]:
    """The rows below the header, which is the first row that has one of each group of `required` names."""
    text = _text(path)
    for separator in SEPARATORS:
        lines, above = io.StringIO(text, newline=""), 0
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        try:
            for _, cells in zip(range(HEADER_WITHIN), reader, strict=False):
                header = [cell.strip().casefold() for cell in cells]
                if all(set(names) & set(header) for names in required):
                    # Strict from here on, or a quote left open would swallow the rows after it.
                    above, reader = reader.line_num, csv.reader(lines, reader.dialect, strict=True)
                    return _rows(path, header, [(above + reader.line_num, cells) for cells in reader])
        except csv.Error as error:
            raise CheckpointError(
                f"{path}, line {above + reader.line_num}: {error}. A quote is misplaced or left open"
            ) from None
    columns = " and ".join(" or ".join(map(repr, names)) for names in required)
    raise CheckpointError(f"{path} needs a header row with the columns {columns}")


def relative_path(sheet: Path, cell: str) -> Path:
    """A path typed in a cell, with either kind of slash, starting from the sheet's folder."""
    return sheet.parent / cell.replace("\\", "/")


def _text(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise CheckpointError(f"{path} is larger than {MAX_BYTES >> 20} MB. Split it")
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise CheckpointError(f"{path} is not UTF-8 text. Save it as 'CSV UTF-8'") from None
    except OSError as error:
        raise CheckpointError(f"Cannot read {path}: {error.strerror}") from None


def _rows(path: Path, header: list[str], lines: list[tuple[int, list[str]]]) -> list[Row]:
    if repeated := {name for name in header if name and header.count(name) > 1}:
        raise CheckpointError(f"{path} has more than one column named {min(repeated)!r}. Keep one")
    rows = []
    for line, raw in lines:
        cells = [cell.strip() for cell in raw]
        if any(cells[len(header) :]):
            raise CheckpointError(
                f"{path}, line {line}: there are more cells than columns. Put quotes around text with a separator"
            )
        if any(cells) and [cell.casefold() for cell in cells] != header:
            rows.append(Row(line, dict(zip(header, cells + [""] * len(header), strict=False))))
    return rows
