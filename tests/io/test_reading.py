import numpy as np
import pytest

from bnkit import BnkitError, BnkitWarning, Variable, load
from tests.io.samples import BIF, BIF_HEAD, NET, ROAD, SUFFIXES, TEXTS, XDSL, XMLBIF


@pytest.mark.parametrize("suffix", SUFFIXES)
class TestEveryFormat:
    def test_tables_are_read_in_the_formats_own_order(self, read, suffix):
        assert read(suffix, TEXTS[suffix]) == ROAD

    @pytest.mark.parametrize("line_end", ["\r\n", "\r"])
    def test_line_ends_change_nothing(self, read, suffix, line_end):
        assert read(suffix, TEXTS[suffix].replace("\n", line_end)) == ROAD

    def test_a_rounded_row_is_renormalised(self, read, suffix):
        text = TEXTS[suffix].replace("0.25", "0.249")
        expected = np.array([[0.5, 0.249, 0.249]]) / 0.998
        assert read(suffix, text).cpt("road").to_numpy() == pytest.approx(expected)

    @pytest.mark.parametrize("wrong", ["0.1", "-0.25", "0.25 0.25", "0.2.5", ""])
    def test_a_bad_table_is_refused_with_its_node_and_line(self, read, suffix, wrong):
        with pytest.raises(BnkitError, match=r"network\..*'road'.*\(line \d\)"):
            read(suffix, TEXTS[suffix].replace("0.25", wrong, 1))

    def test_an_undeclared_parent_is_named(self, read, suffix):
        before, _, after = TEXTS[suffix].rpartition("light")
        if suffix == ".net":  # that one was in a comment
            before, _, after = TEXTS[suffix].partition("light road")
            after = f" road{after}"
        with pytest.raises(BnkitError, match=r"no variable 'lihgt'; did you mean 'light' \(line"):
            read(suffix, f"{before}lihgt{after}")

    def test_a_repeated_state_is_refused(self, read, suffix):
        with pytest.raises(BnkitError, match=r"'road' needs distinct states.*line"):
            read(suffix, TEXTS[suffix].replace("wet", "dry"))


@pytest.mark.parametrize(
    "block",
    [
        "probability (crash | light, road) { table .1 .2 .3 .4 .5 .6 .9 .8 .7 .6 .5 .4; }",
        'probability ("crash" "light" "road") { table .1 .2 .3 .4 .5 .6 .9 .8 .7 .6 .5 .4 ; }',
        """probability (crash|light,road) { (dark icy) .6 .4; ("day" "dry") 1e-1 9E-1;
        property source = "a; b"; (day, /* (so) */ wet) .2, // then (the rest);
        .8; (day,icy) .3 .7; (dark, dry) .4 .6; default .5 .5; }""",
    ],
    ids=["child slowest", "JavaBayes quotes", "any order, comments and a default"],
)
def test_bif_spellings_of_one_table_agree(read, block):
    assert read(".bif", BIF_HEAD + block) == ROAD


def test_bif_allows_prose_between_blocks_and_tables_before_variables(read):
    lines = BIF_HEAD.splitlines()
    text = "\n".join(["A model of crashes.", BIF.removeprefix(BIF_HEAD), "More; {text}", *lines])
    assert read(".bif", text) == ROAD


@pytest.mark.parametrize("state", ["<7.5", "12+", "a/b", "very wet", "(2_3]", "[1_2)", "雨", "3"])
def test_bif_states_may_be_bare_labels(read, state):
    network = read(".bif", BIF.replace("wet", state))
    assert network.states("road") == ["dry", state, "icy"]
    assert network.cpt("crash").loc[("dark", state), "yes"] == 0.5


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("  (dark, wet) 0.5, 0.5;\n", "", r"'crash' has no row \(dark, wet\) \(line 7\)"),
        ("(dark, wet)", "(dark, dry)", r"two different rows \(dark, dry\) \(line 11\)"),
        ("(dark, wet)", "(dark, damp)", r"'road' has no state 'damp'.*\(line 11\)"),
        ("(dark, wet)", "(dark)", r"one state for each parent \(line 11\)"),
        ("[ 3 ]", "[ 4 ]", r"'road' declares 4 states, but lists 3 \(line 3\)"),
        ("probability ( road )", "probability ( light )", r"'light' has two tables \(line 6\)"),
        ("variable road", "variable light", r"'light' is declared twice \(line 3\)"),
        ("table 0.7", "tabel 0.7", r"Did not expect 'tabel 0.7, 0.3; }' at column 25 \(line 5\)"),
        ("( light ) { table", "( light | crash ) { default", "cycle: .*crash"),
    ],
)
def test_a_slip_in_bif_is_named(read, old, new, message):
    with pytest.raises(BnkitError, match=message):
        read(".bif", BIF.replace(old, new))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("suffix", [".bif", ".net"])
@pytest.mark.filterwarnings("ignore:Read .* as cp1252, which gives 'verglacée'")
def test_text_formats_are_read_in_the_usual_encodings(read, suffix, encoding):
    content = TEXTS[suffix].replace("icy", "verglacée").encode(encoding)
    assert read(suffix, content).states("road")[2] == "verglacée"


def test_xml_is_read_in_the_encoding_it_declares(read):
    assert (
        read(".xdsl", XDSL.replace("icy", "gelée").encode("latin-1")).states("road")[2] == "gelée"
    )


@pytest.mark.parametrize(
    ("suffix", "old", "new", "kind"),
    [
        (".bif", "discrete [ 2 ] { yes, no }", "continuous", "continuous"),
        (".bif", "  (day, dry)", "property function sum; (day, dry)", "function sum"),
        (".dsc", "default", "function: sum; default", "function sum"),
        (".net", "node crash", "decision crash", "decision"),
        (".net", "node crash", "utility crash", "utility"),
        (".net", "node crash", "continuous node crash", "continuous node"),
        (".net", "node crash", "discrete function crash", "discrete function"),
        (".net", "node crash", "instance crash : Crash (x = light; y = z)", "instance"),
        (
            ".net",
            "data = (((",
            "model_data = (Distribution(1, 9)); model_nodes = (((",
            "expression",
        ),
        (".xmlbif", "<VARIABLE><NAME>crash", '<VARIABLE TYPE="decision"><NAME>crash', "decision"),
        (".xmlbif", "<VARIABLE><NAME>crash", '<VARIABLE TYPE="utility"><NAME>crash', "utility"),
        (".xdsl", '<cpt id="crash"', '<cpt dynamic="plate" id="crash"', "temporal"),
        *(
            (".xdsl", "</nodes>", f'<{kind} id="crash"/></nodes>', kind)
            for kind in ("decision", "utility", "equation", "noisyadder")
        ),
    ],
)
def test_other_kinds_of_node_are_refused_by_name(read, suffix, old, new, kind):
    with pytest.raises(BnkitError, match=rf"'crash' is of the kind '{kind}'.*\(line \d\)"):
        read(suffix, TEXTS[suffix].replace(old, new))


def test_net_counts_are_scaled_with_a_notice(read):
    with pytest.warns(BnkitWarning, match="'light' hold counts"):
        assert read(".net", NET.replace("(0.7 0.3)", "(70 30)")) == ROAD


def test_an_empty_net_potential_is_uniform(read):
    with pytest.warns(BnkitWarning, match="'light'"):
        network = read(".net", NET.replace("data = (0.7 0.3);", ""))
    assert network.query("light").tolist() == [0.5, 0.5]


def test_a_net_class_without_instances_is_a_network(read):
    body = NET.partition("\n")[2].replace("node road", "discrete node road")
    assert read(".net", f"class Road {{ inputs = (); outputs = ();\n{body} }} % Road") == ROAD


@pytest.mark.parametrize(
    ("attributes", "expected"),
    [
        ("states = (day dark); position = (1, 2);", Variable("light", ("day", "dark"))),
        (r'states = ("a \"b\"" "5% (c)");', Variable("light", ('a "b"', "5% (c)"))),
        ('subtype = boolean; states = ("" "");', Variable("light", ("false", "true"))),
        ("subtype = number; state_values = (1 2.5);", Variable("light", (1, 2.5))),
        (
            'subtype = interval; states = ("" ""); state_values = (0 10 infinity);',
            Variable("light", ("0 - 10", "10 - infinity"), cuts=(10.0,)),
        ),
    ],
)
def test_net_states_of_every_subtype(read, attributes, expected):
    network = read(".net", NET.replace('states = ("day" "dark");', attributes))
    assert network.variable("light") == expected


def test_xmlbif_may_have_a_dtd_a_namespace_and_the_older_tag(read):
    text = XMLBIF.replace("DEFINITION", "PROBABILITY").replace(
        "<BIF ", '<!DOCTYPE BIF [<!ELEMENT BIF (NETWORK)*>]>\n<BIF xmlns="urn:bif" '
    )
    assert read(".xml", text) == ROAD


def test_xmlbif_of_another_version_is_refused(read):
    with pytest.raises(BnkitError, match=r"XMLBIF 0\.2"):
        read(".xmlbif", XMLBIF.replace('"0.3"', '"0.2"'))


def test_a_deterministic_xdsl_node_becomes_a_table(read):
    node = """<deterministic id="grit"><state id="on"/><state id="off"/>
    <parents>light road</parents><resultingstates>off off on off on on</resultingstates>
    </deterministic></nodes>"""
    table = read(".xdsl", XDSL.replace("</nodes>", node)).cpt("grit")
    assert table["on"].to_dict() == {
        (light, road): float(road == "icy" or (light, road) == ("dark", "wet"))
        for light, road in table.index
    }


def test_xdsl_from_an_agrum_too_new_to_know_is_read_with_a_notice(read):
    signed = XDSL.replace("</smile>", '<extensions><genie app="aGrUM 9.0.0"/></extensions></smile>')
    with pytest.warns(BnkitWarning, match="GeNIe's order"):
        assert read(".xdsl", signed) == ROAD


@pytest.mark.parametrize("suffix", [".bif", ".net"])
def test_a_network_in_gbk_is_decoded_as_a_table_is(suffix, tmp_path):
    path = tmp_path / f"network{suffix}"
    path.write_bytes(TEXTS[suffix].replace("road", "天气").replace("icy", "结冰").encode("gbk"))
    with pytest.warns(BnkitWarning, match="which gives .* encoding="):
        guessed = load(path)
    assert suffix != ".bif" or "结冰" in guessed.states("天气")  # a guess, from four characters
    assert "结冰" in load(path, encoding="gbk").states("天气")
