"""Colours. The hues are Okabe and Ito's, which colour-blind readers can tell apart."""

INK, MUTED, LINE, BORDER = "#1c2530", "#5b6673", "#66727f", "#a9b3be"
WHITE, FRAME, CHIP, TRACK = "#ffffff", "#f4f6f8", "#e9edf1", "#dfe4ea"
BLUE, ORANGE, VERMILION, GREEN = "#0072b2", "#e69f00", "#d55e00", "#009e73"
PURPLE, SKY = "#cc79a7", "#56b4e9"
OBSERVED = "#fbf3b0"


def class_colours(count: int) -> list[str]:
    """Warm first, for the rarest class. Too many classes to tell apart share one colour."""
    hues = [VERMILION, BLUE, GREEN, PURPLE, ORANGE, SKY]
    return hues[:count] if count <= len(hues) else [BLUE] * count


def tint(colour: str) -> str:
    """A pale version of the colour, to write on."""
    return "#" + bytes(round(255 - 0.16 * (255 - c)) for c in bytes.fromhex(colour[1:])).hex()
