"""A .tar.xz file that knows its size as it grows. It is one stream, so the runtime that is in every
library is stored about once."""

import contextlib
import io
import tarfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

Files = dict[str, bytes]

ROOT = "gpu-bundle"
# More than the compressor ever holds back.
UNWRITTEN_BYTES = 300_000


@dataclass
class Archive:
    tar: tarfile.TarFile
    file: BinaryIO
    limit: int

    def has_room_for(self, files: Files) -> bool:
        size = sum(map(len, files.values()))
        return self.file.tell() + UNWRITTEN_BYTES + size <= self.limit

    def add(self, folder: str, files: Files) -> None:
        for name, contents in files.items():
            member = tarfile.TarInfo(f"{ROOT}/{folder}/{name}")
            member.size = len(contents)
            self.tar.addfile(member, io.BytesIO(contents))


@contextlib.contextmanager
def create_archive(path: Path, limit: int) -> Iterator[Archive]:
    with path.open("wb") as file, tarfile.open(fileobj=file, mode="w:xz") as tar:
        yield Archive(tar, file, limit)
