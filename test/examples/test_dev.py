"""What `./dev` says about a wrong command line or data folder, before it builds anything."""

import subprocess

from harness.compiler import REPOSITORY


def dev(*arguments):
    command = [REPOSITORY / "dev", *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def test_unknown_command_shows_the_usage():
    done = dev("train")
    assert done.returncode == 2
    assert "run [FOLDER]" in done.stderr


def test_missing_folder_is_named(tmp_path):
    done = dev("run", tmp_path / "my digits")
    assert done.returncode == 1
    assert f"there is no folder '{tmp_path}/my digits'" in done.stderr


def test_missing_file_is_named(tmp_path):
    for name in "train-images-idx3-ubyte.gz", "train-labels.idx1-ubyte", "t10k-images-idx3-ubyte":
        (tmp_path / name).touch()
    done = dev("run", tmp_path)
    assert done.returncode == 1
    assert "has no file t10k-labels-idx1-ubyte" in done.stderr
