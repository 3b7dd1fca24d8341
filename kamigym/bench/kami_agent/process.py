"""Finding the user's kami-agent, and talking to the driver in its Python."""

import contextlib
import functools
import io
import json
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any, cast
from urllib.parse import urlsplit

from kamigym.errors import ConfigError, KamiError, masked, printable
from kamigym.harness.config import LanguageModel
from kamigym.harness.providers import api_key
from kamigym.loopback import is_loopback

Json = dict[str, Any]
PYTHON_VARIABLE = "KAMIGYM_KAMI_AGENT_PYTHON"
_FITTING_VERSION = r"0\.5\.[1-9]\d*"
_REMEDY = (
    "Install kami-agent 0.5.1 in an environment of its own, and put its command on PATH, "
    f"or set {PYTHON_VARIABLE} to that environment's Python."
)
_SYSTEM_VARIABLES = (
    "PATH|HOME|USERPROFILE|APPDATA|SYSTEMROOT|TMPDIR|TE?MP|LANG|LC_.*|LD_LIBRARY_PATH|SSL_CERT_.*"
)
_PROXY_VARIABLES = "(HTTPS?|ALL|NO)_PROXY"
_KEY_AND_URL_VARIABLES = {
    "anthropic": ("ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL"),
    "openai": ("OPENAI_API_KEY", "OPENAI_BASE_URL"),
    "google": ("GEMINI_API_KEY", "GOOGLE_GEMINI_BASE_URL"),
}


def _python() -> str:
    if named := os.environ.get(PYTHON_VARIABLE):
        return os.path.abspath(shutil.which(named) or named)  # noqa: PTH100 (a venv's link must stay)
    if not (found := shutil.which("kami-agent")):
        raise ConfigError(f"There is no kami-agent on PATH. {_REMEDY}")
    with (script := Path(found).resolve()).open("rb") as file:
        named_in_it = re.fullmatch(rb"#!(\S*/python[\d.]*)( -\w+)?\s*", file.readline(4096))
    if named_in_it:
        return os.fsdecode(named_in_it[1])
    return shutil.which("python", path=script.parent) or str(script.with_name("python"))


def adapter_for(model: LanguageModel) -> str:
    """kami-agent has three, and other providers speak as OpenAI does."""
    return model.provider if model.provider in _KEY_AND_URL_VARIABLES else "openai"


def _variables(model: LanguageModel | None) -> dict[str, str]:
    """All that the child gets. Its one secret is the model's key."""
    own, url = dict[str, str](), None
    if model:
        key_name, url_name = _KEY_AND_URL_VARIABLES[adapter_for(model)]
        url = model.base_url or os.environ.get(url_name)
        own = {key_name: api_key(model)} | ({url_name: url} if url else {})
    passed = _SYSTEM_VARIABLES + f"|{_PROXY_VARIABLES}" * (
        not is_loopback(urlsplit(url or "").hostname or "")
    )
    return {name: value for name, value in os.environ.items() if re.fullmatch(passed, name.upper())} | own


class Driver:
    """Once it is made, the child waits for its manifest."""

    version: str
    prompts: dict[str, str]
    own_tools: list[Json]

    def __init__(self, model: LanguageModel | None = None, folder: Path | None = None) -> None:
        command = [_python(), "-P", str(Path(__file__).with_name("driver.py"))]
        with contextlib.ExitStack() as resources:
            self._errors, variables = resources.enter_context(tempfile.TemporaryFile()), _variables(model)
            try:
                self._child: Any = subprocess.Popen(
                    command,
                    0,
                    None,
                    subprocess.PIPE,
                    subprocess.PIPE,
                    self._errors,
                    cwd=folder,
                    env=variables,
                )
            except OSError as error:
                raise ConfigError(f"Cannot run {command[0]}: {error.strerror}. {_REMEDY}") from None
            resources.enter_context(self._child)
            resources.callback(self._child.kill)
            self._lines = io.BufferedReader(cast(io.RawIOBase, self._child.stdout))
            self.version = self._next(_REMEDY)["version"]
            if not re.fullmatch(_FITTING_VERSION, self.version):
                raise ConfigError(f"kamigym cannot drive kami-agent {printable(self.version)}. {_REMEDY}")
            ready = self.answer(0, _REMEDY)
            self.prompts, self.own_tools = ready["prompts"], ready["tools"]
            self.close = resources.pop_all().close

    def answer(
        self, now: int, remedy: str = "Run the same command again to go on.", /, **fields: Any
    ) -> Json:
        """Returns what the child says next."""
        rest = json.dumps({"now": now, **fields}).encode() + b"\n"
        with contextlib.suppress(OSError):  # it has ended, which the reading shows
            while rest:
                rest = rest[self._child.stdin.write(rest) :]
        return self._next(remedy)

    def _next(self, remedy: str) -> Json:
        with contextlib.suppress(ValueError):
            if isinstance(said := json.loads(self._lines.readline()), dict):
                return said
        self._errors.seek(0)
        last = self._errors.read().decode(errors="replace").strip().rpartition("\n")[2]
        raise DriverEnded(
            f"kami-agent's process has ended: {masked(printable(last)) or 'no word why'}. {remedy}"
        )


class DriverEnded(KamiError):
    """No fault of the model's play, so the run stops and can go on later."""


def installed() -> Driver:
    """One that has ended, for its version, prompts and tools. Raises unless the installation fits."""
    return _probed(_python())


@functools.cache
def _probed(python: str) -> Driver:
    with contextlib.closing(Driver()) as driver:
        return driver
