"""Small models to draw, and ways to read a picture back."""

import xml.etree.ElementTree as ET

import numpy as np
import pandas as pd

import bnkit

SVG = "{http://www.w3.org/2000/svg}"
AWKWARD = [
    *("(30, 55]", "<30", ">30", "dark, unlit", 'a"b', "雨", "time=07:00", 30, 70),
    *("a\\Nb\\", "<script>go()</script>", "R&D &amp; x", "{a|b}", "<b>", "]"),
]


def texts(picture):
    return [text.text for text in ET.fromstring(picture.svg()).iter(f"{SVG}text")]


def groups(picture, kind):
    """{id: element} of the SVG groups of one class."""
    found = ET.fromstring(picture.svg()).iter(f"{SVG}g")
    return {g.get("id"): g for g in found if kind in g.get("class", "").split()}


def words(group):
    return [text.text for text in group.iter(f"{SVG}text")]


def boxes(picture):
    """{variable: the rest of its box's text}."""
    return {name: rest for name, *rest in map(words, groups(picture, "variable").values())}


def arcs(picture):
    """{(parent, child): the attributes of its line, and its label}."""
    return {
        picture.subjects[id]: group.find(f"{SVG}path").attrib | {"label": "".join(words(group))}
        for id, group in groups(picture, "arc").items()
    }


def coins(columns, rows=60):
    flips = np.random.default_rng(0).integers(2, size=(rows, columns))
    return pd.DataFrame(flips).add_prefix("x")


def chain(length, rows=2000):
    """Each column copies the one before it nine times in ten."""
    changes = np.random.default_rng(0).random((rows, length)) < [0.5] + [0.1] * (length - 1)
    return pd.DataFrame(changes.cumsum(axis=1) % 2).add_prefix("x")


def interacting():
    """The dark is deadly only where it is wet, which naive Bayes cannot learn."""
    rows = [
        ("dark", "wet", "fatal", 80),
        ("dark", "wet", "slight", 20),
        ("dark", "dry", "fatal", 10),
        ("dark", "dry", "slight", 290),
        ("day", "wet", "fatal", 10),
        ("day", "wet", "slight", 290),
        ("day", "dry", "fatal", 100),
        ("day", "dry", "slight", 700),
    ]
    table = pd.DataFrame(rows, columns=["light", "road", "sev", "n"])
    return table.loc[table.index.repeat(table.pop("n"))].reset_index(drop=True)


def overlay(table, target="sev", **mining):
    rules = bnkit.mine_rules(table, target, **{"min_support": 0.01} | mining)
    return bnkit.combine(bnkit.NaiveBayes().fit(table, target), rules)


def named(label):
    """A table in which the label is a column's name, a state and a class."""
    states = [label, "other"] * 4
    return pd.DataFrame({str(label): states, "sev": states}, dtype=object)
