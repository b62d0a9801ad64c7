"""One reader and one writer for every table that users bring or take away."""

from adjudge.tables.decoding import read_text
from adjudge.tables.reader import Row, Table, read_table
from adjudge.tables.sources import TableSource
from adjudge.tables.writer import write_table

__all__ = ["Row", "Table", "TableSource", "read_table", "read_text", "write_table"]
