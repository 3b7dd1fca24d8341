"""Hooks for MkDocs. A link that leaves docs/ works among plain files, and on the site it needs a page."""

import re
from pathlib import Path
from typing import Any

from mkdocs.structure.files import File, Files

ROOT = Path(__file__).parent.parent
_LINK_OUT = re.compile(r"(?<=\]\()\.\./([\w./-]+)(?=\))")


def _page_for(name: str) -> str:
    return f"source/{name.removesuffix('.md')}.md"


def on_files(files: Files, config: Any) -> None:
    names = {name for page in files.documentation_pages() for name in _LINK_OUT.findall(page.content_string)}
    for name in sorted(names):
        text, language = (ROOT / name).read_text("utf-8"), Path(name).suffix[1:]
        if language != "md":
            text = f"---\nsearch:\n  exclude: true\n---\n# `{name}`\n\n````{language}\n{text}````\n"
        files.append(File.generated(config, _page_for(name), content=text))


def on_page_markdown(markdown: str, **_: Any) -> str:
    return _LINK_OUT.sub(lambda link: _page_for(link[1]), markdown)
