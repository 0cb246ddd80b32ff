import json
import os
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

import hypothesis
import pytest

from tests.sounds import speakers_tree
from voxgender import Recognizer
from voxgender.cli import main

hypothesis.settings.register_profile(
    "quick", derandomize=True, deadline=None, max_examples=40, database=None
)
hypothesis.settings.load_profile("quick")

COMMAND = [sys.executable, "-m", "voxgender"]


def need(present, reason):
    if not present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@dataclass
class Run:
    status: int
    out: str
    err: str

    @property
    def records(self):
        return [json.loads(line) for line in self.out.split("\n") if line]


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """Runs the command in this process, from an empty folder. JSON Lines unless told otherwise."""
    monkeypatch.chdir(tmp_path)

    def run(*words):
        words = [str(word) for word in words]
        chosen = {"--format", "--output", "--output-dir"} & set(words) or words[0] == "serve"
        status = main(words if chosen else [*words, "--format", "jsonl"])
        return Run(status, *capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def shared():
    folder = Path(__file__).parents[2] / "shared"
    need(folder.is_dir(), "needs the corpora and the papers' data in ../shared")
    return folder


@pytest.fixture(scope="session")
def recognizer():
    return Recognizer()


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    return speakers_tree(tmp_path_factory.mktemp("corpus"))


@pytest.fixture
def browse():
    """Opens pages in Chromium. A script error, or a request to anywhere else, fails the test."""
    from playwright.sync_api import sync_playwright

    need(chromium := shutil.which("chromium"), "needs chromium on the PATH")
    problems = []
    with sync_playwright() as playwright:

        def open_page(url, *flags, width=1100):
            browser = playwright.chromium.launch(executable_path=chromium, args=list(flags))
            page = browser.new_page(viewport={"width": width, "height": 800})
            own = (url, "data:", "blob:")
            page.on("pageerror", problems.append)
            page.on("dialog", problems.append)
            page.on("request", lambda r: r.url.startswith(own) or problems.append(r.url))
            page.goto(url)
            return page

        yield open_page
    assert not problems
