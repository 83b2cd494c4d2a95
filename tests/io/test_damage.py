import gzip
import random
import re
import warnings

import pytest

import bnkit
from bnkit import BnkitError, LimitError
from bnkit.io.limits import MAX_BYTES, MAX_STATEMENTS
from tests.io.samples import BIF, ROAD, SUFFIXES, TEXTS, XMLBIF, awkward_network

INSERTS = [b"", b"\0", b"\xff", b"nan", b"1e999", b"-", b"9" * 5000, b"/*", b"//", b"&x;", b"%5B"]
INSERTS += [bytes([character]) for character in b'{}()[]<>|,;="%\\ \n01']


def mutated(content, rng):
    pieces = re.findall(rb"[\w.]+|.", content, re.DOTALL)
    for _ in range(rng.randint(1, 3)):
        start, other = rng.randrange(len(pieces) + 1), rng.randrange(len(pieces) + 1)
        new = [rng.choice(INSERTS)] if rng.random() < 0.6 else pieces[other:][: rng.randint(1, 12)]
        pieces[start : start + rng.choice([0, 1, 1, 1, 8])] = new
    return b"".join(pieces)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_file_cut_anywhere_is_refused_with_a_line(read, suffix):
    for end in range(len(TEXTS[suffix])):
        with pytest.raises(BnkitError, match=r"line \d"):
            read(suffix, TEXTS[suffix][:end])


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_mutated_file_gives_a_sound_network_or_an_error_with_the_place(read, tmp_path, suffix):
    bnkit.save(awkward_network(), tmp_path / f"ours{suffix}")
    ours, rng = (tmp_path / f"ours{suffix}").read_bytes(), random.Random(0)
    for content in [TEXTS[suffix].encode()] * 500 + [ours] * 150:
        try:
            with warnings.catch_warnings(action="ignore", category=bnkit.BnkitWarning):
                network = read(suffix, mutated(content, rng))
        except BnkitError as error:
            message = str(error)
            assert re.search(r"line \d|cycle|same parent twice", message)
        else:
            assert all(abs(cpt.values.sum(axis=-1) - 1).max() < 1e-9 for cpt in network.cpts)


@pytest.mark.parametrize("value", ['"day"', 'SYSTEM "secret.txt"'])
def test_xml_entities_are_refused(read, tmp_path, value):
    (tmp_path / "secret.txt").write_text("day")
    text = XMLBIF.replace("<BIF ", f"<!DOCTYPE BIF [<!ENTITY d {value}>]><BIF ")
    with pytest.raises(BnkitError, match=r"XML entity 'd'.*line 2"):
        read(".xmlbif", text.replace(">day<", ">&d;<"))


def test_deep_xml_is_refused(read):
    with pytest.raises(LimitError, match="100 levels"):
        read(".xdsl", "<smile>" + "<a>" * 100_000)


def test_deep_brackets_need_no_recursion(read):
    deep = TEXTS[".net"].replace("(0.7 0.3)", "(" * 100_000 + "0.7 0.3" + ")" * 100_000)
    assert read(".net", deep) == ROAD


@pytest.mark.parametrize(("parents", "limit"), [(40, "10,000,000 cells"), (70, "60 parents")])
def test_a_default_row_cannot_ask_for_a_giant_table(read, parents, limit):
    names = [f"v{number}" for number in range(parents + 1)]
    text = "".join(f"variable {name} {{ type discrete [2] {{ a, b }}; }}" for name in names)
    text += f"probability ( {', '.join(names)} ) {{ default 0.5 0.5; }}"
    with pytest.raises(LimitError, match=f"{limit}.*'v0'"):
        read(".bif", text)


def test_a_gzip_file_is_not_expanded_past_the_limit(read):
    megabyte = gzip.compress(b" " * 2**20)
    with pytest.raises(LimitError, match=f"{MAX_BYTES:,} bytes"):
        read(".net.gz", megabyte * 10_000)


def test_too_many_statements_are_refused_before_parsing(read):
    with pytest.raises(LimitError, match="statements"):
        read(".bif", BIF + ";" * MAX_STATEMENTS)


def test_a_damaged_note_is_refused(read):
    with pytest.raises(BnkitError, match=r"property of 'light' is damaged \(line 2\)"):
        read(".bif", BIF.replace("dark };", "dark }; property bnkit = %7B;"))
