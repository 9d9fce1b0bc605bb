"""The largest table of values that is accepted."""

TABLE_ENTRIES = 50_000_000
