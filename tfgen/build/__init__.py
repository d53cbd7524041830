"""The one path from files to checked objects: `build(load(files))`."""

from tfgen.build.builder import Build, Host, Runner, build, unchecked
from tfgen.build.inputs import Inputs, Settings, load
from tfgen.build.manifests import Manifests
from tfgen.build.reading import Input

__all__ = [
    "Build",
    "Host",
    "Input",
    "Inputs",
    "Manifests",
    "Runner",
    "Settings",
    "build",
    "load",
    "unchecked",
]
