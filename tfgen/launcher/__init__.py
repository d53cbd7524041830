"""The first release's name for `tfgen.cluster`."""

from tfgen.cluster import *  # noqa: F403
from tfgen.cluster import __all__ as __all__
