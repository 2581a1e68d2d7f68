"""One writer a format. Each writes the chosen figures into a folder, and says how they are opened."""

from figcls.curation.export.formats.folders import write_folders
from figcls.curation.export.formats.parquet import write_parquet
from figcls.curation.export.formats.webdataset import write_webdataset

FORMATS = {"parquet": write_parquet, "webdataset": write_webdataset, "folders": write_folders}
