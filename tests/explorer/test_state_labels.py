from hypothesis import given
from hypothesis import strategies as st

from bnkit.drawing.lettering import wrapped
from bnkit.drawing.state_labels import short_labels

STARTS = [
    "",
    "Collision with a parked vehicle on the nearside ",
    "机动车在交叉路口发生碰撞" * 4,
    "x" * 90,
]


@given(
    st.sets(
        st.tuples(st.sampled_from(STARTS), st.sampled_from(STARTS), st.integers(0, 30)), min_size=1
    ),
    st.sampled_from([1, 2, 5]),
)
def test_labels_fit_and_those_that_differ_late_still_differ(parts, lines):
    states = sorted({f"{first}{second}{number}" for first, second, number in parts})
    short = short_labels(states, 11, 170, lines)
    assert len(set(short)) == len(states)
    assert max(len(wrapped(label, 11, 170, 99)) for label in short) <= lines


def test_a_start_that_only_some_share_keeps_its_first_letters():
    states = [STARTS[1] + "by day", STARTS[1] + "by night", "Skidded"]
    assert short_labels(states, 11, 170, 1) == ["Collis…day", "Collis…night", "Skidded"]


def test_labels_that_fit_keep_their_shared_start():
    states = ["Fine no high winds", "Fine with high winds"]
    assert short_labels(states, 11, 170, 1) == states
