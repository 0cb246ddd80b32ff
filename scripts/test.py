"""Installs the project and its test tools into .venv, then runs pytest with any arguments."""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PYTHON = ROOT / ".venv" / ("Scripts/python.exe" if os.name == "nt" else "bin/python")

if not PYTHON.exists():
    venv.create(ROOT / ".venv", with_pip=True, symlinks=os.name != "nt")
install = [PYTHON, "-m", "pip", "install", "--quiet", "--editable", ".[test]"]
subprocess.run(install, cwd=ROOT, check=True)
sys.exit(subprocess.run([PYTHON, "-m", "pytest", *sys.argv[1:]], cwd=ROOT).returncode)
