"""The largest input that is opened. Past these, a file is refused before anything is allocated."""

HEADER_BYTES = 1_000_000
ROW_BYTES = 8_000_000_000
ROWS = 10**13
RECORD_BYTES = 1_000_000_000
PICTURE_PIXELS = 80_000_000
FILES = 5_000_000
COLUMNS = 20_000
TEXT_CHARACTERS = 100_000
PICKLE_BYTES = 64_000_000_000
