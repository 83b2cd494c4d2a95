"""One small network as each format spells it, and one with awkward labels."""

import numpy as np

import bnkit
from bnkit import CPT, BayesianNetwork, Variable

SUFFIXES = [".bif", ".net", ".xmlbif", ".xdsl", ".dsc"]

# Every row of the two-parent table differs, so any mistake of order shows.
ROAD = bnkit.make_network(
    [("light", "crash"), ("road", "crash")],
    {
        "light": {"day": 0.7, "dark": 0.3},
        "road": {"dry": 0.5, "wet": 0.25, "icy": 0.25},
        "crash": {
            ("day", "dry"): {"yes": 0.1, "no": 0.9},
            ("day", "wet"): {"yes": 0.2, "no": 0.8},
            ("day", "icy"): {"yes": 0.3, "no": 0.7},
            ("dark", "dry"): {"yes": 0.4, "no": 0.6},
            ("dark", "wet"): {"yes": 0.5, "no": 0.5},
            ("dark", "icy"): {"yes": 0.6, "no": 0.4},
        },
    },
)

BIF_HEAD = """network road { }
variable light { type discrete [ 2 ] { day, dark }; }
variable road { type discrete [ 3 ] { dry, wet, icy }; }
variable crash { type discrete [ 2 ] { yes, no }; }
probability ( light ) { table 0.7, 0.3; }
probability ( road ) { table 0.5, 0.25, 0.25; }
"""
BIF = f"""{BIF_HEAD}probability ( crash | light, road ) {{
  (day, dry) 0.1, 0.9;
  (dark, dry) 0.4, 0.6;
  (day, wet) 0.2, 0.8;
  (dark, wet) 0.5, 0.5;
  (day, icy) 0.3, 0.7;
  (dark, icy) 0.6, 0.4;
}}"""

NET = """net { node_size = (80 40); }
node light { label = "Light; 50% {of} it"; states = ("day" "dark"); }
node road { states = ("dry" "wet" "icy"); }
node crash { states = ("yes" "no"); }
potential (light) { data = (0.7 0.3); }
potential (road |) { data = (0.5 0.25 0.25); }
potential (crash | light road) {
  data = (((0.1 0.9) (0.2 0.8) (0.3 0.7))  % light = day; 3 rows)
          ((0.4 0.6) (0.5 0.5) (0.6 0.4)));
}"""

XMLBIF = """<?xml version="1.0"?>
<BIF VERSION="0.3"><NETWORK><NAME>road</NAME>
<VARIABLE TYPE="nature"><NAME>light</NAME><OUTCOME>day</OUTCOME><OUTCOME>dark</OUTCOME></VARIABLE>
<VARIABLE><NAME>road</NAME>
  <OUTCOME>dry</OUTCOME><OUTCOME>wet</OUTCOME><OUTCOME> icy </OUTCOME><PROPERTY/></VARIABLE>
<VARIABLE><NAME>crash</NAME><OUTCOME>yes</OUTCOME><OUTCOME>no</OUTCOME></VARIABLE>
<DEFINITION><FOR>light</FOR><TABLE>0.7 0.3</TABLE></DEFINITION>
<DEFINITION><FOR>road</FOR><TABLE>0.5 0.25 0.25</TABLE></DEFINITION>
<DEFINITION><FOR>crash</FOR><GIVEN>light</GIVEN><GIVEN>road</GIVEN>
<TABLE>0.1 0.9 0.2 0.8 0.3 0.7 <!-- dark --> 0.4 0.6 0.5 0.5 0.6 0.4</TABLE></DEFINITION>
</NETWORK></BIF>"""

XDSL = """<?xml version="1.0" encoding="ISO-8859-1"?>
<smile version="1.0" id="road"><nodes>
<cpt id="light"><state id="day"/><state id="dark"/><probabilities>0.7 0.3</probabilities></cpt>
<cpt id="road"><state id="dry"/><state id="wet"/><state id="icy"/>
  <probabilities>0.5 0.25 0.25</probabilities></cpt>
<cpt id="crash"><state id="yes"/><state id="no"/><parents>light road</parents>
  <probabilities>0.1 0.9 0.2 0.8 0.3 0.7 0.4 0.6 0.5 0.5 0.6 0.4</probabilities></cpt>
</nodes></smile>"""

DSC = """belief network "road"
node light { name: "Light; {of} it"; type: discrete[2] = { "day", "dark" }; }
node road { type : discrete [ 3 ] = { "dry", "wet", "icy" }; }  service { cost: fix = 4.00; }
node crash { type: discrete[2] = { "yes", /* or */ "no" }; }
probability(light) { 0.7, 0.3; }
probability(road) { 0.5, 0.25, 0.25; }  // three states
probability(crash | light, road) {
  (0, 0): 0.1, 0.9; (1, 0): 0.4, 0.6; (0, 1): 0.2, 0.8; (0, 2): 0.3, 0.7; (1, 2): 0.6, 0.4;
  default: 0.5, 0.5;
}"""

TEXTS = dict(zip(SUFFIXES, [BIF, NET, XMLBIF, XDSL, DSC]))

AWKWARD = ["(30, 55]", "<30", ">30", "dark, unlit", 'a"b', "雨", "雪", "time=07:00", 30, 70, "30"]
AWKWARD += ["table", "node", "", " a", "a;b}", "50%", "//", "\\", "a\nb", "\0", -1, 2.5, True]


def network_over(variables, parents, seed=0):
    """Random tables. `parents` lists positions for each variable."""
    rng, cpts = np.random.default_rng(seed), []
    for child, positions in zip(variables, parents):
        own = tuple(variables[position] for position in positions)
        values = rng.dirichlet(np.ones(len(child.states)), [len(p.states) for p in own])
        cpts.append(CPT(child, own, values))
    return BayesianNetwork.from_cpts(cpts)


def awkward_network():
    """A child comes before its parents, two names differ only in case, and one has no arcs."""
    variables = [
        Variable("雨 <b>", tuple(AWKWARD)),
        Variable("Age", ("<30", "30+", "(blank)"), cuts=(30.0,), blank=True, unknown=(-1, "n/a")),
        Variable("age", (False, True)),
        Variable("probability", (1, 2, 3)),
    ]
    return network_over(variables, [(2, 1), (), (1,), ()])


def typed(network):
    """What `==` overlooks: 1, 1.0 and True are equal."""
    return [[type(state) for state in variable.states] for variable in network.schema]
