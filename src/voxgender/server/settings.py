"""What the service allows. Each default is above what users really bring."""

import ipaddress
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Limits:
    max_upload_mb: float = field(default=8192, metadata={"help": "size of one upload"})
    max_seconds: float = field(default=43_200, metadata={"help": "audio in one upload or stream"})
    max_requests: int = field(default=32, metadata={"help": "uploads in progress at once"})
    max_streams: int = field(default=128, metadata={"help": "live streams open at once"})
    idle_seconds: float = field(default=30, metadata={"help": "wait for a client's next bytes"})


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"
