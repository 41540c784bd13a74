"""The command line of ./dev gpu-bundle."""

import argparse
from pathlib import Path

from harness.compiler import REPOSITORY

from .archive import create_archive
from .contents import Packer, find_cases

CONFORMANCE = REPOSITORY.parent / "shared/conformance"

parser = argparse.ArgumentParser(prog="./dev gpu-bundle")
parser.add_argument(
    "folders",
    nargs="*",
    type=Path,
    default=[CONFORMANCE] if CONFORMANCE.is_dir() else [],
    metavar="FOLDER",
    help="conformance cases to add (default: ../shared/conformance, if it exists)",
)
parser.add_argument("-o", "--output", type=Path, default=REPOSITORY / "build/gpu-bundle.tar.xz")
parser.add_argument("--only", default="*", metavar="GLOB", help="the checks to pack, by name")
parser.add_argument("--megabytes", type=float, default=40, help="the archive's greatest size")
parser.add_argument("--small", action="store_true", help="use sizes that suit the stand-in driver")
parser.add_argument("--no-benchmarks", action="store_true")
options = parser.parse_args()
for folder in options.folders:
    if not folder.is_dir():
        parser.error(f"there is no folder '{folder}'")

with create_archive(options.output, int(options.megabytes * 1e6)) as archive:
    packer = Packer(archive, options.small)
    packer.add_runner()
    if not options.no_benchmarks:
        packer.add_benchmarks()
    packer.add_checks(find_cases(options.folders), options.only)

print(f"{options.output}: {packer.packed} checks, {options.output.stat().st_size / 1e6:.1f} MB")
if packer.left_out:
    print(f"{packer.left_out} more checks did not fit")
if packer.failures:
    print(f"left out, since they did not compile: {' '.join(packer.failures)}")
