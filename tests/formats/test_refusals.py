"""The same mishaps, for every format."""

import gzip
import io
import json
import os
import pickle
import zipfile

import numpy as np
import pytest

from kamigym import ConfigError
from kamigym.files.json_text import MAX_CONTAINERS, parse_json
from kamigym.world.scenarios import scenario
from tests.formats.documents import ARRAYS, JSON, LINES, SQLITE, TOML
from tests.formats.table import FORMATS, SAMPLES, each_format
from tests.support import command

_REMEDIES = (
    r"(Check|Copy|Correct|Delete|Is (it|this)|Name|Restore|Save|Start|Take|Unpack|Upgrade) |Valid choices"
)


def refusal(form, given):
    """The message, which names the file and a remedy."""
    with pytest.raises(ConfigError, match=_REMEDIES) as caught:
        form.use(given)
    assert given.name in str(caught.value)
    assert len(str(caught.value)) < 1000
    return str(caught.value)


def refusal_of(data, form, folder):
    given, path = form.copy(folder)
    path.write_bytes(data)
    message = refusal(form, given)
    assert path.read_bytes() == data
    return message


@each_format(lambda form: form.name not in ("journal", "telemetry.jsonl"))  # theirs is a new one
def test_an_empty_file_is_refused(form, tmp_path):
    refusal_of(b"", form, tmp_path)


@each_format(lambda form: form.name != "telemetry.jsonl")  # it has lost only its last event
def test_a_file_that_is_cut_short_is_refused(form, tmp_path):
    data = (SAMPLES / form.sample / form.member).read_bytes()
    refusal_of(data[: data.rindex(b"=") if form.syntax is TOML else -10], form, tmp_path)


@each_format(lambda form: (form.member or form.sample).endswith((".gz", ".npz")))
def test_one_flipped_bit_fails_a_checksum(form, tmp_path):
    given, path = form.copy(tmp_path)
    data = bytearray(path.read_bytes())
    position = len(data) // 3
    if path.suffix == ".npz":  # inside an array, since no checksum covers the unused fields of zip's headers
        largest = max(zipfile.ZipFile(io.BytesIO(data)).infolist(), key=lambda member: member.compress_size)
        position = largest.header_offset + largest.compress_size // 2
    data[position] ^= 1
    path.write_bytes(data)
    assert "damaged" in refusal(form, given)


@each_format()
def test_a_file_of_any_other_format_is_refused(form, tmp_path):
    given, path = form.copy(tmp_path)
    for other in {other.name: other for other in FORMATS.values() if other.use is not form.use}.values():
        if {form.name, other.name} != {"policy.npz", "learner.npz"}:  # a learner has the weights too
            ending = b"\n" * (form.syntax is LINES)  # without it, it could be a log's torn last line
            path.write_bytes((SAMPLES / other.sample / other.member).read_bytes() + ending)
            refusal(form, given)


@each_format()
@pytest.mark.parametrize("make", ["mkdir", "mkfifo"])
def test_a_folder_or_a_pipe_is_refused(form, make, tmp_path):
    given, path = form.copy(tmp_path)
    path.unlink()
    getattr(os, make)(path)
    refusal(form, given)


@each_format(lambda form: form.limit_bytes)
def test_a_file_over_the_limit_is_refused(form, tmp_path):
    given, path = form.copy(tmp_path)
    size_bytes = path.stat().st_size + form.limit_bytes + 1
    os.truncate(path, size_bytes)  # a hole, which takes no disk
    assert f"limit of {form.limit_bytes:,} bytes" in refusal(form, given)


def test_a_file_that_unpacks_to_over_the_limit_is_refused(tmp_path):
    data = gzip.compress(b" " * 2**20) * (scenario.MAX_SNAPSHOT_BYTES // 2**20 + 1)
    assert "larger than the limit" in refusal_of(data, FORMATS["snapshot-2"], tmp_path)


def _archive(name, content, claimed_bytes=0):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr(f"{name}.npy", content)
        archive.infolist()[0].file_size = claimed_bytes or len(content)
    return file.getvalue()


def _header(dtype, shape):
    header = {"descr": dtype, "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(file := io.BytesIO(), header)
    return file.getvalue()


class _Telltale:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (str(self.path),)


@each_format(lambda form: form.syntax is ARRAYS)
def test_an_archive_gets_neither_the_memory_that_it_claims_nor_its_pickle_loaded(form, tmp_path):
    (given, path), pickled = form.copy(tmp_path), pickle.dumps(_Telltale(tmp_path / "loaded"))
    for data, words in [
        (_archive("life.json", b"", form.limit_bytes + 1), "larger than the limit"),
        (_archive("life.json", _header("<f8", (2**50,))), "header claims"),
        (_archive("life.json", _header("|O", ()) + pickled), "header claims"),
        (pickled, "damaged"),
        (_archive("life.json", b"\x93NUMPY\1\0" + (9000).to_bytes(2, "little") + b"-" * 9000), "damaged"),
    ]:
        path.write_bytes(data)
        assert words in refusal(form, given)
    assert not (tmp_path / "loaded").exists()


@each_format(lambda form: form.syntax in (TOML, JSON, LINES))
def test_deep_nesting_is_refused(form, tmp_path):
    given, path = form.copy(tmp_path)
    tomls = [b"a = " + b"[" * 2000 + b"]" * 2000, b"a." * 10**5 + b"a = 1"]
    for text in tomls if form.syntax is TOML else [b'{"a": "\\"]\\\\", "b": ' + b"[" * 10**6 + b"\n"]:
        path.write_bytes(text)
        assert "nested" in refusal(form, given)


def test_brackets_inside_text_are_not_nesting():
    content = {'"[\\': ["[{" * 2000, "\\", '\\"' + "[" * 2000, "é"], "": [[]] * 2000}
    assert parse_json(json.dumps(content, ensure_ascii=False).encode("utf-16")) == content


def test_millions_of_lists_are_refused_before_they_are_made(tmp_path):
    data = b'{"a": [' + b"[]," * MAX_CONTAINERS + b"0]}"
    assert "lists and objects" in refusal_of(data, FORMATS["snapshot-2"], tmp_path)


@each_format(lambda form: form.version_at)
def test_a_newer_file_asks_for_an_upgrade_whatever_else_has_changed(form, tmp_path):
    given, path = form.copy(tmp_path)
    document = {"format": form.newest + 1, "kind": "header"}
    if form.syntax is SQLITE:
        document |= {"facts": {}, "transactions": []}
    for key in form.version_at[:-1]:
        document = [document] if key == 0 else {key: document}
    form.syntax.dump(document, path)
    assert f"reads up to {form.newest}. Upgrade kamigym" in refusal(form, given)


@each_format(lambda form: form.command)
def test_a_command_ends_with_the_same_words(form, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    given, path = form.copy(tmp_path)
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + bytes(range(256)) * 4)
    result = command(*form.command, given)
    assert (result.code, f"Error: {refusal(form, given)}" in result.err) == (2, True), result.err
