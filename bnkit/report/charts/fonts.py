"""Finding installed fonts for the characters that matplotlib's own font lacks."""

from contextlib import suppress
from functools import cache

from matplotlib import font_manager

_OWN = "DejaVu Sans"  # it comes with matplotlib, so most charts are the same on every machine


def families_for(text: str) -> list[str]:
    others = (_family_with(character) for character in text if not character.isascii())
    return list(dict.fromkeys([_OWN, *filter(None, others), "sans-serif"]))


@cache
def _family_with(character: str) -> str | None:
    for rescan in (False, True):
        for name, path in _fonts(rescan):
            if ord(character) in _characters(path):
                return name
    return None


@cache
def _fonts(rescan: bool) -> list[tuple[str, str]]:
    """Each family and its file, in order of preference: ours, and then the sans-serif ones.

    matplotlib lists the fonts once and keeps the list, so a `rescan` adds any installed since.
    """
    listed = {font.fname for font in font_manager.fontManager.ttflist}
    for path in set(font_manager.findSystemFonts() if rescan else ()) - listed:
        with suppress(OSError, RuntimeError):  # a damaged one, or one of bitmaps
            font_manager.fontManager.addfont(path)
    files = {
        font.name: font.fname
        for font in font_manager.fontManager.ttflist
        if (font.style, font.weight) == ("normal", 400) and "Last" not in font.name  # Last Resort
    }
    return sorted(files.items(), key=lambda f: (f[0] != _OWN, "Sans" not in f[0], f[0]))


@cache
def _characters(path: str) -> frozenset[int]:
    try:
        return frozenset(font_manager.get_font(path).get_charmap())
    except (OSError, RuntimeError):  # removed since matplotlib listed it, or damaged
        return frozenset()
