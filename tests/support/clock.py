"""A gateway whose calendar the test moves."""

import os
import struct
import time

from .gateway import BUILD, until

DAY = 86400


class Clock:
    def __init__(self, gateway):
        self.gateway, self.shift = gateway, 0
        self.file = gateway.folder / "clock"
        self.file.write_bytes(struct.pack("q", 0))
        gateway.env |= {
            "LD_PRELOAD": str(BUILD / "libclock.so"),
            "CLOCK_FILE": str(self.file),
            "ASAN_OPTIONS": "verify_asan_link_order=0",
        }
        if DAY - time.time() % DAY < 300:
            self.advance(seconds=300)  # so that no test sees a midnight by chance

    def advance(self, days=0, seconds=0):
        self.shift += days * DAY + seconds
        with self.file.open("r+b") as file:
            file.write(struct.pack("q", self.shift))

    def sweep_after(self, days=0):
        """Moves on, at least to the next sweep, and waits for the end of that."""
        seconds = days * DAY + 660
        kept = self.gateway.config.get("storage", {}).get("detail_days", 7) * DAY
        # Logs are swept last, and this one is only then old enough.
        marker = self.gateway.state / "logs/marker"
        marker.parent.mkdir(exist_ok=True)
        marker.touch()
        os.utime(marker, (0, time.time() + self.shift + seconds - kept - 1))
        self.advance(seconds=seconds)
        until(lambda: not marker.exists())
