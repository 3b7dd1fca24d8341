"""The README and the docs, parsed: their blocks, commands, links and headings."""

import functools
import itertools
import re
import shlex
from pathlib import Path
from typing import NamedTuple

from markdown_it import MarkdownIt

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
SCRIPTS = {
    path.name: path.relative_to(ROOT).as_posix()
    for folder in ("benchmarks", "scripts", "examples")
    for path in ROOT.glob(f"{folder}/*.py")
}
_PROGRAMS = r"kamigym|python3?|pip3?|pipx|uv|npm|npx|node|git|pytest|tensorboard|export|source|cd|\."
_INLINE_COMMAND = re.compile(rf"(\w+=\S+ )*(({_PROGRAMS}) \S|[a-z][\w./-]*( [a-z]+)? --?[a-z])")


class Snippet(NamedTuple):
    language: str
    """That of its fence, or "indented". An inline command's is "sh"."""
    text: str
    """Of "sh", one command."""
    is_inline: bool = False

    @property
    def variables(self):
        """Those that are set before a command."""
        settings = itertools.takewhile(re.compile(r"[A-Z_]+=").match, shlex.split(self.text, comments=True))
        return dict(word.split("=", 1) for word in settings)

    @property
    def words(self):
        return shlex.split(self.text, comments=True)[len(self.variables) :]

    @property
    def kind(self):
        """The language, or for a command the rule that runs it."""
        if self.language != "sh":
            return self.language
        program, *arguments = self.words or [""]
        if program == "kamigym" and self.is_inline and re.fullmatch(r"[a-z][\w-]*", " ".join(arguments)):
            return "name of a command"
        if program in ("python", "python3") and arguments:
            return arguments[0].partition("/")[0]
        return program


def _inline_command(text):
    """A script counts as a command however it is named: with or without `python` and its folder."""
    first, space, rest = text.partition(" ")
    name = first.rpartition("/")[2]
    if name in SCRIPTS and first in (name, SCRIPTS[name]):
        return f"python {SCRIPTS[name]}{space}{rest}"
    return text if _INLINE_COMMAND.match(text) else None


@functools.cache
def _tokens(text):
    blocks = MarkdownIt("commonmark").enable("table").parse(text)
    return [token for block in blocks for token in (block, *(block.children or ()))]


def snippets_in(text):
    for token in _tokens(text):
        if token.type == "fence" and token.info == "sh":
            lines = token.content.replace("\\\n", " ").splitlines()
            yield from (Snippet("sh", line) for line in lines if shlex.split(line, comments=True))
        elif token.type in ("fence", "code_block"):
            yield Snippet(token.info if token.type == "fence" else "indented", token.content)
        elif token.type == "code_inline" and (command := _inline_command(token.content)):
            yield Snippet("sh", command, is_inline=True)


def snippets(page):
    return list(snippets_in(page.read_text("utf-8")))


def commands(*kinds):
    """Of every page, each once."""
    found = (each for page in PAGES for each in snippets(page) if each.kind in kinds)
    return sorted({(*each.variables.items(), *each.words): each for each in found}.values())


def inline_code(page):
    return [token.content for token in _tokens(page.read_text("utf-8")) if token.type == "code_inline"]


def links(page):
    tokens = (token for token in _tokens(page.read_text("utf-8")) if token.type in ("link_open", "image"))
    return [token.attrs.get("href") or token.attrs["src"] for token in tokens]


def anchors(page):
    """As GitHub makes them."""
    tokens = _tokens(page.read_text("utf-8"))
    titles = (tokens[n + 1].content for n, token in enumerate(tokens) if token.type == "heading_open")
    return [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles]
