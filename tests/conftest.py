"""What the tests of whole products share. './dev test-python' and './dev test-web' run them."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent


@pytest.fixture(autouse=True)
def from_the_root(monkeypatch):
    monkeypatch.chdir(ROOT)


@pytest.fixture(scope="session")
def build():
    return ROOT / os.environ.get("WAVECAST_BUILD", "build")


@pytest.fixture(scope="session")
def command(build):
    """Returns the JSON that the program prints."""

    def run(*arguments):
        words = [build / "wavecast", *arguments, "--json"]
        done = subprocess.run(words, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    return run


@pytest.fixture
def needs_nvcc():
    if not shutil.which("nvcc"):
        pytest.skip("needs nvcc")
