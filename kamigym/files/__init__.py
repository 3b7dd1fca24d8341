"""Reading and writing the files that users keep, with errors that say what to do."""

from kamigym.files.json_lines import JsonLines
from kamigym.files.model import KeywordModel, Model, check_format
from kamigym.files.reading import read_json, read_text, read_toml, user_path
from kamigym.files.writing import check_writable, replacing, write_text

__all__ = [
    "JsonLines",
    "KeywordModel",
    "Model",
    "check_format",
    "check_writable",
    "read_json",
    "read_text",
    "read_toml",
    "replacing",
    "user_path",
    "write_text",
]
