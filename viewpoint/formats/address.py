"""Where a stream comes from: a URL, a camera device or standard input. Only FFmpeg is ever shown a password."""

import re
from dataclasses import dataclass, field
from pathlib import Path

STDIN = "-"
URL = re.compile(r"([a-z][a-z0-9+]+)://(?:.*@)?(.*)", re.I | re.S)
DEVICE = re.compile(r"(?:(avfoundation|dshow):(.+))|/dev/(?:video\d+|v4l/.+)")
# Some cameras take their password in the path, as in /user=admin_password=secret_channel=1.
SECRET = re.compile(r"(pass|pwd|pw|token|key|secret|auth|sig)[\w-]*=.*", re.I | re.S)


@dataclass(frozen=True)
class Address:
    text: str = field(repr=False)

    @classmethod
    def parse(cls, text: str) -> "Address | None":
        """None for a path."""
        return cls(text) if text == STDIN or URL.fullmatch(text) or DEVICE.fullmatch(text) else None

    def __str__(self) -> str:
        """Without the user, the password and the query."""
        if not (url := URL.fullmatch(self.text)):
            return self.text
        # An @ that follows an = may be in a secret of either kind, so nothing is known to be safe.
        rest = "..." if re.search("=.*@", self.text) else SECRET.sub("", url[2].partition("?")[0])
        return f"{url[1]}://{rest}"

    @property
    def scheme(self) -> str | None:
        return url[1].lower() if (url := URL.fullmatch(self.text)) else None

    @property
    def device(self) -> tuple[str, str] | None:
        """FFmpeg's format, and the device's name in that."""
        return (found[1] or "v4l2", found[2] or self.text) if (found := DEVICE.fullmatch(self.text)) else None

    @property
    def as_path(self) -> Path:
        """To name files after."""
        return Path("-".join(re.findall(r"[^\W_]+", str(self).rpartition("://")[2])) or "stdin")
