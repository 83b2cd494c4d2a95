"""Would lighting a road make its collisions less severe? See docs/modelling.md."""

import argparse
from pathlib import Path

import pandas as pd

import bnkit

LIGHT = {
    "Daylight": "day",
    "Darkness - lights lit": "dark, lit",
    "Darkness - lights unlit": "dark, unlit",
    "Darkness - no lighting": "dark, unlit",
}
HYPOTHESIS = bnkit.DAG(
    [("weather", "surface"), ("surface", "severity"), ("limit", "severity"), ("light", "severity")]
)


def simplified(collisions: pd.DataFrame) -> pd.DataFrame:
    """Few states, so that every row of every table rests on some collisions."""

    def either(column: str, states: list[object], yes: str, no: str) -> pd.Series:
        cells = collisions[column]
        return cells.isin(states).map({True: yes, False: no}).where(cells.notna())

    fine = ["Fine no high winds", "Fine + high winds"]
    return pd.DataFrame(
        {
            "weather": either("weather_conditions", fine, "fine", "poor"),
            "surface": either("road_surface_conditions", ["Dry"], "dry", "wet or icy"),
            "limit": either("speed_limit", [20, 30], "up to 30", "40 and over"),
            "light": collisions["light_conditions"].astype(object).map(LIGHT),
            "severity": either("collision_severity", ["Slight"], "slight", "KSI"),
        }
    )


def study(table: pd.DataFrame, out: Path) -> None:
    print("1. Draw the hypothesis, and check it")
    checks = bnkit.check_graph(table, HYPOTHESIS)
    print(checks[["first", "second", "given", "bits", "adjusted_p", "violated"]].to_string())
    bnkit.draw(HYPOTHESIS, out / "hypothesis.svg", checks=checks)

    print("\n2. Edit it: fast roads are more often unlit, and nights are wetter")
    dag = HYPOTHESIS.with_arc("limit", "light").with_arc("light", "surface")
    dag = dag.with_arc("light", "weather")
    checks = bnkit.check_graph(table, dag)
    print(f"{checks['violated'].sum()} of {len(checks)} independences are violated now.")
    for name, graph in (("hypothesis", HYPOTHESIS), ("edited", dag)):
        bic, held = bnkit.graph_score(table, graph), bnkit.held_out_log_likelihood(table, graph)
        print(f"{name:<11} BIC {bic:,.0f}, held-out nats a row {held:.4f}")
    bnkit.draw_difference(HYPOTHESIS, dag, out / "edits.svg", names=("the first", "the edited"))

    print("\n3. Fit it")
    network = bnkit.fit_network(table, dag)
    print(network.cpt("light").round(3))
    bnkit.save(network, out / "network.json")

    print("\n4. Intervene")
    print("The graph says to hold fixed:", *sorted(dag.adjustment_set("light", "severity")))
    for light in ("dark, lit", "dark, unlit"):
        seen = network.query("severity", {"light": light})["KSI"]
        done, low, high = bnkit.credible_interval(network.do({"light": light}), "severity").loc[
            "KSI"
        ]
        print(f"{light:<12} seen {seen:.1%}, set {done:.1%} ({low:.1%} to {high:.1%})")
    print(
        "This assumes that the arcs are causes, and that nothing left out affects both light and\n"
        "severity. The rows are all collisions, so it says nothing of how many there would be."
    )

    print("\n5. See which table entries the answer rests on")
    entries = bnkit.sensitivity(network.do({"light": "dark, unlit"}), "severity", "KSI")
    bnkit.plot_sensitivity(entries, out / "sensitivity.svg", most=6)
    print(f"The pictures and the network are in {out}.")


def main() -> None:
    parser = argparse.ArgumentParser(description="From a drawn hypothesis to an intervention.")
    parser.add_argument("collisions", nargs="?", type=Path, help="a STATS19 collisions file")
    parser.add_argument("--out", type=Path, default="street_lighting", help="folder for the output")
    arguments = parser.parse_args()
    if arguments.collisions is None:
        print("These rows are simulated. They are no real collisions.\n")
    table = bnkit.read_stats19(arguments.collisions) if arguments.collisions else bnkit.demo_table()
    arguments.out.mkdir(parents=True, exist_ok=True)
    study(simplified(table), arguments.out)


if __name__ == "__main__":
    main()
