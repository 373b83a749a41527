"""The Debian packages that Qt needs on Linux. The set-up script reads this too, so it imports nothing."""

QT_PACKAGES = (
    "libegl1", "libgl1", "libglib2.0-0", "libdbus-1-3", "libfontconfig1", "libxkbcommon0", "libxcb-cursor0",
    "libxcb-icccm4", "libxcb-keysyms1", "libxcb-shape0", "libxkbcommon-x11-0", "fonts-dejavu-core",
)  # fmt: skip
