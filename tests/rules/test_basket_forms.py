import gzip
import io
import pickle
import tracemalloc
from collections import Counter

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse

import bnkit

B = [["tea", "milk"], ["tea", "milk"], ["tea", "milk", "jam"], ["jam"], ["bread"], ["bread", "jam"]]


def padded(rows, filler):
    width = max(map(len, rows))
    return [[*row, *[filler] * (width - len(row))] for row in rows]


def long(rows):
    pairs = [(number, item) for number, row in enumerate(rows) for item in row]
    return pd.DataFrame(pairs, columns=["receipt", "product"])


def one_hot(rows):
    return pd.crosstab(*long(rows).to_numpy().T).rename_axis(index=None, columns=None) > 0


def quantities(rows):
    ticks = one_hot(rows)
    return ticks * np.random.default_rng(0).integers(1, 5, ticks.shape)


def lines(rows, separator=",", end="\n"):
    return "".join(separator.join(row) + end for row in rows)


def arff(rows, states="t", marks=("?", "t")):
    ticks = one_hot(rows)
    head = "".join(f"@attribute '{name}' {{{states}}}\n" for name in ticks)
    return f"@relation sales\n{head}@data\n" + lines(np.array(marks)[ticks.to_numpy(int)])


# What `mine_rules` takes as it is.
LISTS = {
    "lists": lambda rows: rows,
    "sets": lambda rows: tuple(map(frozenset, rows)),
    "repeated and spaced": lambda rows: [[*row, f" {row[0]} "] for row in rows],
    "padded with NaN": lambda rows: padded(rows, np.nan),
    "padded with None": lambda rows: padded(rows, None),
    "padded with pd.NA": lambda rows: padded(rows, pd.NA),
    "padded with ''": lambda rows: padded(rows, ""),
    "padded with str(NaN)": lambda rows: padded(rows, "nan"),
    "Series": pd.Series,
    "Series of arrays": lambda rows: long(rows).groupby("receipt")["product"].unique(),
    "generator": lambda rows: (iter(row) for row in rows),
    "dict by id": lambda rows: dict(enumerate(rows)),
    "Counters": lambda rows: [Counter(row) for row in rows],
    "Arrow": pa.array,
    "Polars": pl.Series,
}
TABLES = {
    "padded frame": lambda rows: pd.DataFrame(padded(rows, None)),
    "padded array": lambda rows: np.array(padded(rows, "")),
    "frame of lists": lambda rows: pd.DataFrame({"id": range(len(rows)), "bought": rows}),
    "Polars frame of lists": lambda rows: pl.DataFrame({"bought": rows}),
    "frame of texts": lambda rows: pd.DataFrame({"bought": map(", ".join, rows)}),
    "one-hot": one_hot,
    "0 and 1": lambda rows: one_hot(rows).astype(int),
    "1 and gaps": lambda rows: one_hot(rows).map({True: 1, False: np.nan}.get),
    "yes and no": lambda rows: one_hot(rows).map({True: "Yes", False: "No"}.get),
    "tick-boxes": lambda rows: one_hot(rows).map({True: "bought", False: None}.get),
    "Polars one-hot": lambda rows: pl.from_pandas(one_hot(rows)),
    "quantities": quantities,
    "weighed": lambda rows: quantities(rows) / 4,
    "sparse frame": lambda rows: one_hot(rows).astype(pd.SparseDtype(bool)),
    "dicts of quantities": lambda rows: [dict.fromkeys(row, 2) | {"unsold": 0} for row in rows],
}
TEXTS = {
    "commas.txt": lines,
    "windows.csv": lambda rows: "\ufeff" + lines(rows, "; ", "\r\n") + "\r\n",
    "tabs.tsv": lambda rows: lines(rows, "\t").rstrip(),
    "padded.csv": lambda rows: lines(padded(rows, "")),
    "quoted.csv": lambda rows: lines([f'"{item}"' for item in row] for row in rows),
    "wrapped.csv": lambda rows: lines([f'"{",".join(row)}"'] for row in rows),
    "header.csv": lambda rows: (
        pd.DataFrame(padded(rows, None)).add_prefix("item").to_csv(index=False)
    ),
    "numbered.csv": lambda rows: pd.DataFrame(padded(rows, None)).to_csv(index=False),
    "lists.csv": lambda rows: pd.DataFrame({"id": range(len(rows)), "bought": rows}).to_csv(
        index=False
    ),
    "ids.csv": lambda rows: "TID,items\n" + lines([f"T{n}", *row] for n, row in enumerate(rows)),
    "one-hot.csv": lambda rows: one_hot(rows).to_csv(),
    "quantities.csv": lambda rows: quantities(rows).to_csv(index=False),
    "ticks.arff": arff,
    "flags.arff": lambda rows: arff(rows, "0,1", ("0", "1")),
}


def forms(rows, folder):
    """Every form of these baskets, as `mine_rules` takes it."""
    for name, form in LISTS.items():
        yield name, form(rows)
    for name, form in TABLES.items():
        yield name, bnkit.baskets(form(rows))
    yield (
        "long",
        bnkit.baskets(long(rows).sample(frac=1, random_state=0), basket="receipt", item="product"),
    )
    yield "pairs", bnkit.baskets(long(rows).itertuples(index=False, name=None), basket=0, item=1)
    ticks = one_hot(rows)
    for matrix in (ticks.to_numpy(), sparse.coo_array(ticks.to_numpy())):
        yield "matrix", bnkit.baskets(matrix, names=ticks.columns)
    for name, form in TEXTS.items():
        (folder / name).write_bytes(form(rows).encode())
        yield name, bnkit.read_baskets(folder / name)
    for name, table in {"lists": pd.DataFrame({"bought": rows}), "ticks": ticks}.items():
        table.to_parquet(folder / "sales.parquet", index=False)
        yield name, bnkit.read_baskets(folder / "sales.parquet")
    long(rows).to_csv(folder / "long.csv", index=False)
    yield "long.csv", bnkit.read_baskets(folder / "long.csv", basket="receipt", item="product")


@pytest.mark.filterwarnings("ignore:.*(first cell|Left out the column|no name|padding)")
def test_every_form_gives_the_same_four_rules(tmp_path):
    for name, form in forms(B, tmp_path):
        assert sorted(map(str, bnkit.mine_rules(form, min_support=0.01))) == [
            "jam & milk -> tea (100.0%, lift 2.00, 1 rows)",
            "jam & tea -> milk (100.0%, lift 2.00, 1 rows)",
            "milk -> tea (100.0%, lift 2.00, 3 rows)",
            "tea -> milk (100.0%, lift 2.00, 3 rows)",
        ], name


@pytest.mark.filterwarnings("ignore:.*(first cell|Left out the column|no name|padding)")
def test_every_form_of_the_groceries_gives_the_published_rules(data, tmp_path):
    path, options = data / "fimi/groceries.basket.gz", {"min_support": 0.001, "min_confidence": 0.5}
    expected = bnkit.mine_rules(bnkit.read_baskets(path), **options)
    assert len(expected) == 5668
    with gzip.open(path, "rt") as file:
        rows = [line.rstrip("\n").split(",") for line in file]
    for name, form in forms(rows, tmp_path):
        assert bnkit.mine_rules(form, **options) == expected, name


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1 2  3 \n\n2 3\n", [["1", "2", "3"], ["2", "3"]]),
        (
            "tea, 1l;jam, red\ntea, 1l\njam, red\n",
            [["jam, red", "tea, 1l"], ["tea, 1l"], ["jam, red"]],
        ),
        ('"tea, 1l", 12" pizza\njam,NA,tea\n', [['12" pizza', "tea, 1l"], ["NA", "jam", "tea"]]),
        ("red wine,white wine\nred wine", [["red wine", "white wine"], ["red wine"]]),
        ("007,7\n7,8\n", [["007", "7"], ["7", "8"]]),
        ("1,2,3\n4,5,6\n", [["1", "2", "3"], ["4", "5", "6"]]),
        ("sep=;\na,b;c\n", [["a,b", "c"]]),
    ],
)
def test_lines_are_split_as_they_were_meant(tmp_path, text, expected):
    (tmp_path / "sales.txt").write_text(text)
    assert list(bnkit.read_baskets(tmp_path / "sales.txt")) == expected


def test_a_file_of_many_blocks_has_the_same_baskets(tmp_path, monkeypatch):
    monkeypatch.setattr("bnkit.rules.basket_forms.files._BLOCK_CHARACTERS", 100)
    rows = [sorted([f"item {n % 7}", f"thing, {n}"][: 1 + n % 2]) for n in range(1000)]
    (tmp_path / "sales.txt").write_text(lines(rows, "\t"))
    assert list(bnkit.read_baskets(tmp_path / "sales.txt")) == rows


def test_numbers_are_one_item_whatever_their_type():
    assert list(bnkit.baskets(pd.DataFrame([[5, 17], [17, None], [5, None]]))) == [
        ["17", "5"],
        ["17"],
        ["5"],
    ]
    assert list(bnkit.baskets([[5, "17"], [17.0], None])) == [["17", "5"], ["17"], []]


def test_a_long_tables_basket_may_take_several_columns():
    table = {"member": [10, 9, 10, 10, None], "day": [1, 1, 2, 1, 1], "item": list("abcde")}
    with pytest.warns(bnkit.BnkitWarning, match="name no basket: 1"):
        found = bnkit.baskets(table, basket=["member", "day"], item="item")
    assert list(found) == [["b"], ["a", "d"], ["c"]]


def test_rows_whose_id_is_na_are_not_one_basket(tmp_path):
    (tmp_path / "sales.csv").write_text("id,item\n1,tea\nNA,jam\n1,milk\nNA,bread\n1,NA\n")
    with pytest.warns(bnkit.BnkitWarning, match="name no basket: 2"):
        found = bnkit.read_baskets(tmp_path / "sales.csv", basket="id", item="item")
    assert list(found) == [["milk", "tea"]]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (long(B), "basket= and item="),
        (long(B).assign(product=range(11)), "basket= and item="),
        (long(B).to_numpy().tolist(), "basket=0, item=1"),
        (list(long(B).itertuples(index=False)), "basket=0, item=1"),
        (one_hot(B).to_numpy().tolist(), "ticks or quantities"),
        (quantities(B).to_numpy().tolist(), "ticks or quantities"),
        (-quantities(B), "not ticks or quantities"),
        (sparse.csr_array([[-1, 2]]), "negative"),
        (np.array([[5, 17, 0], [17, 0, 0]]), "quantities or the items"),
        (pd.read_csv(io.StringIO(lines(padded(B[2:], "")))), "no header"),
        (pd.DataFrame({"length": [5.1, 4.9], "width": [3.5, 3.0]}), "Too few cells are blank"),
        ({"a": [0, 0, 1, 1, 2], "b": [5, 6, 5, 7, 6]}, "Too few cells are blank"),
        ({"sex": ["m", "f", "f"], "smoker": ["yes", "no", "yes"]}, "'sex' holds 'm'"),
        ({"tea": 1}, "Expected baskets or columns"),
        (bnkit.demo_table(50), "Leave it out"),
        (pd.Series(["tea,milk", "tea"]), "split each text"),
        ([{"light": "dark"}], "list or set of items"),
        ([[["tea"]]], "name or a number"),
        ([], "no items"),
        ([[None], [""]], "no items"),
        (7, "Expected baskets or a table"),
    ],
)
def test_what_is_not_baskets_is_refused(data, message):
    with pytest.raises(bnkit.BnkitError, match=message):
        bnkit.baskets(data)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (long(B).to_csv(index=False), "basket= and item="),
        (long(B).to_csv(index=False, header=False), "long table with no header"),
        (one_hot(B).astype(int).to_csv(index=False, header=False), "ticks or quantities"),
        (bnkit.demo_table(50).to_csv(index=False), "Leave it out"),
        ('tea,"milk\ntea,jam\n', "quote that is not closed"),
        ("tea milk\n" * 30 + "tea 1,5l\n", "set separator"),
        ('[["tea", "milk"],\n["tea"]]', "JSON"),
        ("\n\n", "no items"),
        ("", "no items"),
    ],
)
def test_a_file_that_is_not_baskets_is_refused(tmp_path, text, message):
    (tmp_path / "sales.csv").write_text(text)
    with pytest.raises(bnkit.BnkitError, match=message):
        bnkit.read_baskets(tmp_path / "sales.csv")


@pytest.mark.filterwarnings("ignore::bnkit.BnkitWarning")
def test_real_tables_are_not_taken_for_baskets(data):
    for path in [*data.glob("uci/*.csv"), *data.glob("crashes/*west_yorkshire*")]:
        with pytest.raises(bnkit.BnkitError, match="basket= and item="):
            bnkit.read_baskets(path)


@pytest.mark.filterwarnings("ignore::bnkit.BnkitWarning")
def test_baskets_are_not_taken_for_a_table(tmp_path):
    (tmp_path / "sales.csv").write_text(lines(padded(B, "")))
    with pytest.raises(bnkit.BnkitError, match="read_baskets"):
        bnkit.mine_rules(tmp_path / "sales.csv")
    with pytest.raises(bnkit.BnkitError, match="list of dicts"):
        bnkit.mine_rules([{"age": 30, "speed": 50}])
    with pytest.raises(bnkit.BnkitError, match="differ in length"):
        bnkit.mine_rules({"age": [30, 40], "speed": [50]})


def test_items_print_as_plain_names_and_are_still_pairs(tmp_path):
    rules = bnkit.mine_rules(B, min_support=0.5)
    bnkit.save(rules, tmp_path / "rules.json")
    for own in (rules, bnkit.load(tmp_path / "rules.json"), pickle.loads(pickle.dumps(rules))):
        frame = own.to_frame()
        assert frame.iloc[0, :2].tolist() == [(("tea", True),), ("milk", True)]
        assert "True" not in f"{own} {frame.to_string()} {frame.to_csv()} {bnkit.rules_csv(own)}"
        assert (len(own.for_class("tea")), len(own.for_class("bread"))) == (1, 0)
    assert [(frame["consequent"] == item).sum() for item in frame["consequent"]] == [1, 1]


def test_rare_items_are_not_counted_or_numbered():
    rules = bnkit.mine_rules(B + [[n] for n in range(40_000)], min_support=2 / 40_006)
    assert [rule.count for rule in rules] == [3, 3]
    assert len(rules.catalogue.items) == 4
    spread = [[*row, *range(n, 40_000, 6)] for n, row in enumerate(B)]
    assert bnkit.mine_rules(spread, min_support=0.3) == bnkit.mine_rules(B, min_support=0.3)


def test_one_long_basket_costs_no_more_than_its_items():
    rows = np.random.default_rng(0).integers(3000, size=(100_000, 4)).tolist()

    def peak(rows):
        tracemalloc.start()
        bnkit.mine_rules(rows, min_support=0.0001)
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return size

    bnkit.mine_rules(B)
    assert peak([*rows, range(3000)]) < 1.1 * peak(rows)


def test_the_command_reads_every_kind_of_file(run, tmp_path):
    (tmp_path / "sales.txt").write_text(lines(B, " "))
    (tmp_path / "sales.arff").write_text(arff(B))
    long(B).to_excel("long.xlsx", index=False)
    one_hot(B).value_counts().reset_index().assign(shop="north").to_csv("counted.csv", index=False)
    expected = bnkit.rules_csv(bnkit.mine_rules(B, min_support=0.01))
    assert "\ntea,milk,3," in expected
    for arguments in (
        "sales.txt --baskets",
        "sales.arff --baskets",
        "long.xlsx --basket receipt --item product",
        "counted.csv --baskets --counts count --drop shop",
    ):
        assert run(f"rules {arguments} --min-support 0.01").out == expected, arguments

    found = run("rules sales.txt --baskets --consequent tea --exclude jam").table
    assert found[["antecedent", "consequent"]].to_numpy().tolist() == [["milk", "tea"]]
    found = run("rules sales.txt --baskets --itemsets maximal").table
    assert found["itemset"].tolist() == ["bread & jam", "jam & milk & tea"]
    for arguments, message in {
        "--baskets --target tea": "Baskets take no --target",
        "--baskets --itemsets closed --significant": "Itemsets take no --significant",
        "--baskets --consequent tee": "did you mean 'tea'",
        "": "--baskets",
    }.items():
        outcome = run(f"rules sales.txt {arguments}")
        assert (outcome.code, message in outcome.err) == (1, True), outcome.err


def test_the_command_mines_a_table_with_no_target(run, crashes):
    crashes.assign(road="a").to_csv("crashes.csv", index=False)
    found = run("rules crashes.csv --drop road --consequent light=dark --min-support 0.1").table
    assert found.iloc[:, :3].to_numpy().tolist() == [["sev = serious", "light = dark", 3]]
