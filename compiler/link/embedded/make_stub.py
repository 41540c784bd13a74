"""Makes a shared library with another's name and versioned symbols, but none of its code.

Linking against it records which version of each symbol is meant. Without that, the loader would
pick the oldest, which may lay out its structures differently.
"""

import argparse
import subprocess
from collections import defaultdict
from pathlib import Path


def default_versions(nm: str, library: Path) -> dict[str, list[str]]:
    """The library's public symbols, by the version that a new program gets."""
    command = [nm, "--dynamic", "--defined-only", "--just-symbol-name", str(library)]
    listing = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    versions = defaultdict(list)
    for line in sorted(listing.split()):
        symbol, is_default, version = line.partition("@@")
        if is_default and symbol != version and version != "GLIBC_PRIVATE":
            versions[version].append(symbol)
    return versions


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", type=Path, help="the real library, under its soname")
    parser.add_argument("stub", type=Path)
    parser.add_argument("--cc", required=True)
    parser.add_argument("--nm", required=True)
    parser.add_argument("--triple", required=True)
    options = parser.parse_args()

    labels, script = "", ""
    for version, symbols in default_versions(options.nm, options.library).items():
        labels += "".join(f".globl {symbol}\n{symbol}:\n" for symbol in symbols)
        script += f"{version} {{ {'; '.join(symbols)}; }};\n"
    labels_path, script_path = options.stub.with_suffix(".s"), options.stub.with_suffix(".map")
    labels_path.write_text(labels)
    script_path.write_text(script)

    flags = ["-shared", "-nostdlib", "-fuse-ld=lld", f"-Wl,-soname,{options.library.name}"]
    flags += [f"--target={options.triple}", "-Xlinker", f"--version-script={script_path}"]
    subprocess.run([options.cc, *flags, labels_path, "-o", options.stub], check=True)


if __name__ == "__main__":
    main()
