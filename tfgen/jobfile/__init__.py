"""Job files: their schema, and how overlays, `--set`, sweeps and parameters compose."""

from tfgen.jobfile.compose import ComposedJob, compose
from tfgen.jobfile.kinds import is_job_file, is_overlay
from tfgen.jobfile.overlay import Overlay
from tfgen.jobfile.setting import parse_setting

__all__ = ["ComposedJob", "Overlay", "compose", "is_job_file", "is_overlay", "parse_setting"]
