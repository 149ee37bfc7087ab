from pathlib import Path

import pytest

from gpuprov.core.errors import InputError
from gpuprov.core.textfile import decode, read_text

TEXT = "# Zürich\nname: é\n"


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
def test_encodings_and_line_ends(encoding, end):
    assert decode(TEXT.replace("\n", end).encode(encoding), "file") == TEXT


@pytest.mark.parametrize(
    "data",
    [
        b"\xfe\xff" + TEXT.encode("utf-16-be"),
        "# Zürich\n".encode("utf-8-sig") + "name: é\n".encode("utf-8-sig"),
        TEXT.encode() + b"\x1a",
    ],
    ids=["big-endian", "joined files", "end-of-file mark"],
)
def test_files_that_several_tools_have_touched(data):
    assert decode(data, "file") == TEXT


@pytest.mark.parametrize("text", ["é", "€5\n", "\x1b[1mWelcome\x1b[0m\n", '<?xml encoding="utf-16"?>é'])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_short_and_odd_texts_are_not_guessed_at(text, encoding):
    assert decode(text.encode(encoding), "file") == text


@pytest.mark.parametrize(
    "data", [b"PK\x03\x04\x00\x00", TEXT.encode("utf-16")[:-1], TEXT.encode("utf-16-le")]
)
def test_what_is_not_text(data):
    with pytest.raises(InputError, match=r"file: is not a text file.*byte-order mark"):
        decode(data, "file")


@pytest.mark.parametrize(("path", "words"), [("/dev/zero", "limit of 32 MiB"), ("/", "cannot be read")])
def test_what_cannot_be_read(path, words):
    with pytest.raises(InputError, match=words):
        read_text(Path(path))


@pytest.mark.parametrize("data", [b"", b"\xef\xbb\xbf"])
def test_an_empty_file_is_read_in_silence(data, caplog):
    assert (decode(data, "file"), caplog.text) == ("", "")
