"""The largest input that is opened. Past these, a file is refused before anything is allocated."""

HEADER_BYTES = 1_000_000
ROW_BYTES = 8_000_000_000
ROWS = 10**13
RECORD_BYTES = 1_000_000_000
PICTURE_PIXELS = 80_000_000
FILES = 5_000_000
COLUMNS = 20_000
TEXT_CHARACTERS = 100_000
LINE_CHARACTERS = 4_000_000
EDITS = 5_000_000
PICKLE_BYTES = 64_000_000_000
ARCHIVE_DEPTH = 3
"""Archives inside one another."""
ARCHIVE_LIST_BYTES = 1_000_000_000
"""Of the names and places of an archive's members."""
MEMBER_NAME_BYTES = 4096
MEMBER_FOLDERS = 64
EXPANSION = 1040
"""A member's size over its archive's. Deflate cannot shrink anything further than this."""
