"""Slow, obvious versions of what bnkit computes, and seeded inputs to try them on."""

from itertools import combinations, product

import numpy as np
import pandas as pd

from bnkit.data.variable import Variable
from bnkit.network.cpt import CPT
from bnkit.network.network import BayesianNetwork


def network_with(parents, sizes, rng, concentration=1.0, zeros=0.0):
    """Random tables on {child: parents}."""
    variables = {v: Variable(v, tuple(f"s{i}" for i in range(size))) for v, size in sizes.items()}
    cpts = []
    for child, variable in variables.items():
        own = tuple(variables[parent] for parent in parents.get(child, ()))
        table = rng.dirichlet([concentration] * sizes[child], [len(p.states) for p in own])
        table[(rng.random(table.shape) < zeros) & (table < table.max(axis=-1, keepdims=True))] = 0
        cpts.append(CPT(variable, own, table / table.sum(axis=-1, keepdims=True)))
    return BayesianNetwork.from_cpts(cpts)


def random_network(seed, zeros=0.0):
    """Up to seven variables, listed in no particular order, some with a single state."""
    rng = np.random.default_rng(seed)
    names = [f"v{i}" for i in range(rng.integers(2, 8))]
    parents = {v: [p for p in names[:i] if rng.random() < 0.5][-3:] for i, v in enumerate(names)}
    sizes = {str(v): int(rng.choice([1, 2, 2, 3, 3, 4])) for v in rng.permutation(names)}
    return network_with(parents, sizes, rng, zeros=zeros)


def random_tan(seed, attributes=4, most_states=3, classes=2, concentration=1.0):
    rng = np.random.default_rng(seed)
    names = [f"x{i}" for i in range(attributes)]
    parents = {v: ["y", names[rng.integers(i)]] if i else ["y"] for i, v in enumerate(names)}
    sizes = {"y": classes} | {v: int(rng.integers(2, most_states + 1)) for v in names}
    prior, *others = network_with(parents, sizes, rng, concentration).cpts
    return BayesianNetwork.from_cpts([CPT(prior.child, (), rng.dirichlet([20] * classes)), *others])


def with_gaps(table, share, seed):
    return table.mask(np.random.default_rng(seed).random(table.shape) < share)


def full_joint(network):
    """The joint distribution by enumeration from the labelled tables, with an axis per variable."""
    names = network.variables
    joint = np.ones([len(network.states(name)) for name in names])
    for name in names:
        family = [names.index(member) for member in (*network.parents(name), name)]
        table = network.cpt(name).to_numpy().reshape([joint.shape[axis] for axis in family])
        joint = joint * table[tuple(np.indices(joint.shape)[family])]
    return joint


def consistent(network, joint, row):
    """The joint with every cell that contradicts the row set to zero."""
    for axis, name in enumerate(network.variables):
        if not pd.isna(row.get(name)):
            fits = np.array([state == row[name] for state in network.states(name)])
            joint = joint * fits.reshape([-1 if a == axis else 1 for a in range(joint.ndim)])
    return joint


def marginal(network, joint, names):
    """The joint summed down to `names`, in that order."""
    return np.einsum(joint, range(joint.ndim), [network.variables.index(name) for name in names])


def expected_joint(network, table):
    """The sum of each row's posterior over all the variables."""
    joint = full_joint(network)
    parts = [consistent(network, joint, row) for row in table.to_dict("records")]
    return sum(part / part.sum() for part in parts)


def naive_rules(
    table, target, min_support, min_confidence, min_lift, max_length, weights=None, gaps=True
):
    """{(antecedent, consequent): (count, antecedent count)}, by trying every combination.

    Without `gaps`, an empty cell is an item that a basket lacks.
    """
    weights = np.ones(len(table)) if weights is None else np.asarray(weights, float)
    if target is not None:
        known = table[target].notna().to_numpy()
        table, weights = table[known], weights[known]
    total, rules = weights.sum(), {}
    masks = {c: {v: (table[c] == v).to_numpy() for v in table[c].dropna().unique()} for c in table}
    for head in [target] if target is not None else table:
        causes = [column for column in table if column != head]
        for length in range(1, min(max_length or len(causes), len(causes)) + 1):
            for columns in combinations(causes, length):
                has_head = table[head].notna().to_numpy() | (not gaps)
                has_all = has_head & (
                    table[list(columns)].notna().all(axis=1).to_numpy() | (not gaps)
                )
                for values in product(*(masks[column] for column in columns)):
                    covered = np.all([masks[c][v] for c, v in zip(columns, values)], axis=0)
                    covered &= has_head
                    for label, has_label in masks[head].items():
                        count, cover = weights[covered & has_label].sum(), weights[covered].sum()
                        support = (
                            min_support[label] if isinstance(min_support, dict) else min_support
                        )
                        if not count or count / total < support or count / cover < min_confidence:
                            continue
                        rows, base = weights[has_all].sum(), weights[has_all & has_label].sum()
                        if min_lift is None or count * rows > min_lift * cover * base:
                            rules[frozenset(zip(columns, values)), (head, label)] = (count, cover)
    return rules
