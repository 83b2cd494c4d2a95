"""Moving one entry of a table while the rest of its row is rescaled to keep the sum at one."""

from bnkit.kernels.compiler import Floats, kernel
from bnkit.kernels.layout import TableLayout


@kernel
def covary(layout: TableLayout, tables: Floats, floor: float, slopes: Floats, out: Floats) -> None:
    """From partial derivatives by each entry, those under proportional covariation.

    An entry counts as at least `floor`, so the zeros beside a one share its change equally.
    """
    for family in range(layout.starts.size - 1):
        states = layout.sizes[layout.members[layout.starts[family + 1] - 1]]
        for start in range(layout.offsets[family], layout.offsets[family + 1], states):
            # The largest entry is kept out of the sums, which it would swamp.
            top, mass, slope = start, 0.0, 0.0
            for cell in range(start, start + states):
                top = cell if tables[cell] > tables[top] else top
            for cell in range(start, start + states):
                if cell != top:
                    mass += max(tables[cell], floor)
                    slope += max(tables[cell], floor) * slopes[cell]
            out[top] = slopes[top] - slope / mass if states > 1 else 0.0
            for cell in range(start, start + states):
                if cell != top:
                    own = max(tables[cell], floor)
                    others = slope - own * slopes[cell] + tables[top] * slopes[top]
                    out[cell] = slopes[cell] - others / (mass - own + tables[top])
