"""Checks that every runtime dependency has a wheel, at its locked version, for Linux, macOS and Windows."""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
# Qt's wheels need glibc 2.34 or macOS 14.
PLATFORMS = "x86_64-manylinux_2_34", "aarch64-apple-darwin", "x86_64-pc-windows-msvc"
ENVIRONMENT = os.environ | {"MACOSX_DEPLOYMENT_TARGET": "14.0"}

for platform in PLATFORMS:
    options = {
        "python-platform": platform,
        "python-version": (ROOT / ".python-version").read_text().strip(),
        "only-binary": ":all:",
        "constraints": "requirements.lock",
        "extra": "cluster",
    }
    command = [sys.executable, "-m", "uv", "pip", "compile", "pyproject.toml", "--no-header", "--no-annotate"]
    command += [f"--{name}={value}" for name, value in options.items()]
    result = subprocess.run(command, cwd=ROOT, env=ENVIRONMENT, capture_output=True, text=True)
    if result.returncode:
        sys.exit(f"A dependency has no wheel for {platform}:\n{result.stderr}")
    print(f"{platform}: {len(result.stdout.splitlines())} packages, each with a wheel.")
