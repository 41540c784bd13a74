"""Settings for lit. The build folder's lit.site.cfg.py supplies the paths."""

import os

import lit.formats

config = globals()["config"]
config.name = "Ingot"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir", ".test"]
config.test_source_root = os.path.dirname(__file__)
config.environment["PATH"] = os.pathsep.join([*config.tool_folders, os.environ["PATH"]])
config.substitutions.append(("%python", config.python))
