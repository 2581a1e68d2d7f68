"""Articles as typed records, with one reader for each format."""
