"""Building a site, and reading its data as a page does."""

import json
import shutil
from pathlib import Path

from tests.support import command

SAMPLES = Path(__file__).parents[1] / "samples"


def view(out, *paths):
    return command("view", *paths, "--out", out, "--jobs", 1, "--json")


def data(site, name):
    text = (site / f"data/{name}.js").read_text("ascii")
    return json.loads(text.removeprefix("kamigymData(").removesuffix(");\n"))


def own_entries(site):
    return {each["id"]: each for each in data(site, "index")["entries"] if each["source"]}


def copies(folder, *names):
    folder.mkdir(exist_ok=True)
    for name in names:
        (shutil.copytree if (SAMPLES / name).is_dir() else shutil.copyfile)(SAMPLES / name, folder / name)
    return folder
