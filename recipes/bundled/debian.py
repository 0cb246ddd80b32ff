"""Recordings from Debian's games: what the corpora lack. Needs apt-get and dpkg-deb."""

import re
import subprocess
from collections import defaultdict
from pathlib import Path

# Single words, syllables and shouted lines in about 45 languages. The groups name the speaker.
SPOKEN = {
    "ktuberling-data": r"/sounds/([a-zA-Z_]+)/",
    "klettres-data": r"/klettres/(\w+)/",
    "tuxpaint-stamps-default": r"_desc(\w*)\.",
    "kajongg": r"/voices/(.*male\d)/",
    "gcin-voice": r"/(\d)\.ogg",
    "hedgewars-data": r"/voices/(?!Singer|Robot)(\w+)/(?!Ooff|Ow|Jump|Laugh|Firepunch)",
    "fillets-ng-data-cs": r"-([mv])-[^/]*$",
    "fillets-ng-data-nl": r"-([mv])-[^/]*$",
}
CARTOON = "hedgewars-data"  # its voices were raised in the studio, so they have no gender to learn
# No dev track comes from these games.
MUSIC = dict.fromkeys(
    [
        "supertux-data",
        "colobot-common-sounds",
        "freedroidrpg-data",
        "starfighter-data",
        "warmux-data",
        "extremetuxracer-data",
    ],
    r"/music/(.*)",
)
SUNG = {"hedgewars-data": r"/voices/(Singer)/"}


def recordings(packages: dict[str, str], folder: Path) -> dict[str, list[Path]]:
    """The audio files that match each package's pattern, by what the pattern's group matches."""
    groups = defaultdict(list)
    for package, pattern in packages.items():
        root = _unpacked(package, folder)
        for path in sorted(root.rglob("*")):
            audio = path.suffix in {".ogg", ".opus", ".wav"} and not path.is_symlink()
            if audio and (found := re.search(pattern, str(path.relative_to(root)))):
                groups[f"{package}/{found[1]}"].append(path)
    return groups


def _unpacked(package: str, folder: Path) -> Path:
    if not (folder / package).exists():
        folder.mkdir(parents=True, exist_ok=True)
        subprocess.run(["apt-get", "download", package], cwd=folder, check=True)
        archive = max(folder.glob(f"{package}_*.deb"))
        subprocess.run(["dpkg-deb", "-x", archive, folder / "part"], check=True)
        (folder / "part").rename(folder / package)
        archive.unlink()
    return folder / package
