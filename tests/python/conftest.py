"""The package is the sources, with the module of the build folder."""

import importlib.util
import os
import sys
from pathlib import Path

root = Path(__file__).resolve().parents[2]
if not importlib.util.find_spec("wavecast"):
    source = root / "python/wavecast"
    built = root / os.environ.get("WAVECAST_BUILD", "build") / "bindings"
    spec = importlib.util.spec_from_file_location(
        "wavecast", source / "__init__.py", submodule_search_locations=[str(source), str(built)]
    )
    sys.modules["wavecast"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules["wavecast"])
