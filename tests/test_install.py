"""What a wheel holds. An editable install would hide a package or a file that is left out."""

import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[1]
FOLDERS = {
    "hearts_env": "hearts_env",
    "training": "hearts_training",
    "configs": "hearts_training/configs",
    "checkpoints": "hearts_env/checkpoints",
}


def test_a_wheel_holds_every_file_of_the_packages(tmp_path):
    source, wanted = tmp_path / "source", set()
    for folder, installed in FOLDERS.items():
        shutil.copytree(
            ROOT / folder, source / folder, ignore=shutil.ignore_patterns("__pycache__")
        )
        files = (path for path in (source / folder).rglob("*") if path.is_file())
        wanted |= {f"{installed}/{path.relative_to(source / folder).as_posix()}" for path in files}
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    build = "from setuptools.build_meta import build_wheel; build_wheel('dist')"
    subprocess.run([sys.executable, "-c", build], cwd=source, check=True, capture_output=True)
    with zipfile.ZipFile(next((source / "dist").iterdir())) as wheel:
        assert wanted - set(wheel.namelist()) == set()
