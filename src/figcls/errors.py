"""Errors that the user can act on. The commands print them without a traceback."""


class FigclsError(Exception):
    """Something is wrong with the input or the settings. The message says what to change."""


class ImageError(FigclsError):
    """One image cannot be read. The message names the file and the cause."""
