"""Every public name is documented in full. test_docs.py runs the examples."""

import doctest
import inspect
import re
from operator import attrgetter

import pytest

import bnkit

# The library builds these for its users, who read their attributes and never call them.
RESULTS = ["Baskets", "BayesianNetwork", "Evaluation", "Mixture", "RuleSet", "Statistics", "Study"]
RESULTS += ["ClassStatistics"]
METHODS = {
    "BayesianNetwork": "beliefs cpt d_separated do estimate from_cpts impute log_likelihood "
    "most_probable posteriors probability query sample with_arc with_cpt with_variable "
    "without_arc without_variable",
    "CPT": "checked",
    "DAG": "adjustment_set cpdag d_separated separator",
    "Evaluation": "calibration confusion held_out misclassified",
    "RuleSet": "for_class item_network non_redundant significant to_frame top",
    "Screen": "fit transform",
}
NAMES = [name for name in bnkit.__all__ if callable(getattr(bnkit, name))]
NAMES += [f"{owner}.{method}" for owner, own in METHODS.items() for method in own.split()]


def sections(docstring):
    summary, *parts = re.split(r"^(\w[\w ]*)\n-{3,}\n", docstring, flags=re.MULTILINE)
    return {"Summary": summary.strip()} | dict(zip(parts[::2], parts[1::2]))


def described(section):
    """The names that have more than a bare type."""
    entries = re.findall(r"^(\S.*?)(?: : (.*))?$(\n +\S)?", section, re.MULTILINE)
    return {
        name.lstrip("*")
        for names, kind, text in entries
        if text or " " in kind.removesuffix(", optional")
        for name in names.split(", ")
    }


def faults(thing, is_result=False):
    docstring = inspect.cleandoc(thing.__doc__ or "")
    own = sections(docstring)
    found = [] if own["Summary"] else ["summary"]
    if not doctest.DocTestParser().get_examples(own.get("Examples", "")):
        found.append("example")
    if is_result:
        return found + ([] if described(own.get("Attributes", "")) else ["attributes"])
    if inspect.isclass(thing) and issubclass(thing, Exception):
        return found
    signature, known = inspect.signature(thing), described(own.get("Parameters", "")) | {"self"}
    if inspect.isclass(thing) and "`BayesianNetworkClassifier`" in own.get("Parameters", ""):
        known |= described(sections(inspect.getdoc(bnkit.BayesianNetworkClassifier))["Parameters"])
    found += [f"parameter {name}" for name in signature.parameters if name not in known]
    has_result = inspect.isroutine(thing) and signature.return_annotation not in (None, "None")
    return found + (["result"] if has_result and not {"Returns", "Yields"} & set(own) else [])


@pytest.mark.parametrize("name", NAMES)
def test_a_public_name_is_documented(name):
    assert faults(attrgetter(name)(bnkit), name in RESULTS) == []


def test_each_kind_of_omission_is_found():
    def scale(rows, factor, seed) -> int:
        """
        Parameters
        ----------
        rows : int
            How many.
        factor : float, optional
        """

    assert faults(scale) == ["summary", "example", "parameter factor", "parameter seed", "result"]
