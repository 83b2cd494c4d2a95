import pytest

from bnkit.drawing.lettering import percent, width_of, wrapped
from bnkit.drawing.rendering import draw
from tests.drawing.samples import AWKWARD, boxes, named, overlay, texts


@pytest.mark.parametrize("label", AWKWARD)
def test_a_label_is_drawn_as_written(label):
    picture = draw(overlay(named(label)))
    assert str(label) in boxes(picture)[str(label)]
    assert f"If {label} = {label}" in texts(picture)
    assert "<script" not in picture.svg()


@pytest.mark.parametrize(
    ("label", "shown"), [("a\0b", r"a\x00b"), ("a\nb", r"a\nb"), ("a\u202eb", r"a\u202eb")]
)
def test_a_control_character_is_spelled_out(label, shown):
    assert shown in boxes(draw(overlay(named(label))))


@pytest.mark.parametrize("text", ["long words " * 6, "snake_case_" * 6, "雨天夜间" * 12, "W" * 50])
def test_wrapping_loses_nothing_and_keeps_to_the_width(text):
    lines = wrapped(text, 12, 200)
    assert "".join(lines).replace(" ", "") == text.replace(" ", "")
    assert max(width_of(line, 12) for line in lines) <= 200


def test_an_endless_label_ends_in_an_ellipsis():
    lines = texts(draw(overlay(named("word " * 5000))))
    assert any(line.endswith("…") for line in lines)
    assert max(map(len, lines)) < 130


def test_a_small_chance_is_not_shown_as_none():
    shown = [percent(share) for share in (0, 1e-9, 0.25, 1 - 1e-9, 1)]
    assert shown == ["0.0%", "<0.1%", "25.0%", ">99.9%", "100.0%"]
