"""A whole trial in one file, which taucmd can import."""

from taucmd.formats import archive
from taucmd.formats.exports import Format

FORMAT = Format(whole=archive.write)
