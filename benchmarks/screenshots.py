"""Takes the docs' screenshots. The report's recordings are spliced from training clips."""

import argparse
import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from playwright.sync_api import sync_playwright

from benchmarks.degraded import write_wav
from benchmarks.timing import VOXGENDER
from recipes.bundled.bank import decode, manifest
from recipes.bundled.effects import unit

ROOT = Path(__file__).parents[1]


def splice(corpora: Path, folder: Path) -> None:
    rng, sources = (
        np.random.default_rng(1),
        manifest(corpora / "train") + manifest(corpora / "nonspeech"),
    )
    rows = [
        row for row in sources if row.get("corpus") == "librispeech" or row.get("kind") == "music"
    ]
    for station, share in (("coast-fm", 0.25), ("radio-north", 0.45)):
        for programme in ("morning", "evening"):
            kinds = rng.choice(["female", "male", "music"], 22, p=[share, 0.9 - share, 0.1])
            pools = ([r for r in rows if kind == r.get("gender", r.get("kind"))] for kind in kinds)
            turns = [unit(decode(pool[rng.integers(len(pool))])) for pool in pools]
            write_wav(folder / "radio" / station / f"{programme}.wav", np.concatenate(turns))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    corpora, images = parser.parse_args().corpora, ROOT / "docs" / "images"
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        splice(corpora, Path(scratch))
        subprocess.run(
            [VOXGENDER, "report", "radio", "--output", "r.html"], cwd=scratch, check=True
        )
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.set_viewport_size({"width": 900, "height": 600})
        page.goto(f"file://{scratch}/r.html")
        page.screenshot(path=images / "report.png", full_page=True)
        with subprocess.Popen(
            [VOXGENDER, "serve", "--port", "0"], stderr=subprocess.PIPE
        ) as server:
            try:
                assert server.stderr
                page.goto(server.stderr.readline().split()[-1].decode())
                page.set_input_files("#files", ROOT / "examples" / "sample.mp3")
                page.wait_for_selector(".details canvas")
                page.wait_for_timeout(500)
                page.screenshot(path=images / "page.png", full_page=True)
            finally:
                server.terminate()


if __name__ == "__main__":
    main()
