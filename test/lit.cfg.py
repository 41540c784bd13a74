"""Settings for lit. The build folder's lit.site.cfg.py supplies the paths."""

import os
from pathlib import Path

import lit.formats

config = globals()["config"]
config.name = "Ingot"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir", ".test"]
config.excludes = ["Fragments.mlir"]  # kernels that a unit test of the PTX interpreter runs
config.test_source_root = str(Path(__file__).parent)
config.environment["PATH"] = os.pathsep.join([*config.tool_folders, os.environ["PATH"]])
config.substitutions.append(("%python", config.python))
