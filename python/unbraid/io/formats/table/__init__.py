"""CSV, TSV and tables aligned with blanks.

`text` cuts a file into pieces of whole rows. `spelling` and `heading` learn the table's form from
the first piece, `samples` has pandas parse each piece, and `copying` splices new numbers in.
"""

from unbraid.io.formats.table.reader import read
from unbraid.io.formats.table.writer import write

__all__ = ["read", "write"]
