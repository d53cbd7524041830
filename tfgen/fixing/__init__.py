"""`validate --fix`: makes the edits that findings carry, in the files that they point into."""

from tfgen.fixing.files import fix_files

__all__ = ["fix_files"]
