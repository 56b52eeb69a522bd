"""The figure of Swift-Sarsa at scale."""

import pandas as pd
from matplotlib.figure import Figure

from swiftgq.style import BLUE, GREY, footnote, panels


def swift_sarsa_scale(table: pd.DataFrame) -> Figure:
    figure, ((by_size, by_floor),) = panels(1, 2, width=3.8, height=3.6, sharey=True)
    sizes, floors = (table[table["varied"] == key] for key in ("n_features", "min_step_size"))
    for axes, rows, x in (by_size, sizes, "n_features"), (by_floor, floors, "min_step_size"):
        axes.plot(rows[x], rows["lifetime_reward"], "o-", color=BLUE, markersize=4)
        axes.vlines(rows[x], rows["worst_run"], rows["best_run"], color=BLUE)
        lost = rows[rows["diverged_runs"] > 0]
        axes.plot(lost[x], lost["lifetime_reward"], "x", color="black", markeredgewidth=1)
        axes.set_xscale("log")
    for policy in "random", "best":
        level, right = table[f"{policy}_reward"].iloc[0], by_floor.get_yaxis_transform()
        for axes in by_size, by_floor:
            axes.axhline(level, color=GREY, linestyle=":", linewidth=0.8, zorder=0)
        by_floor.text(1.01, level, policy, transform=right, size="small", color=GREY, va="center")

    usual = floors.iloc[0]
    per_floor = usual["stands_for"] / usual["min_step_size"]
    critical = usual["critical_n_features"] / per_floor
    by_floor.axvline(critical, color="black", linestyle="--", linewidth=0.8)
    note = "beyond this line the floor \nalone breaks the bound η "
    by_floor.text(
        critical, 0.3, note, transform=by_floor.get_xaxis_transform(), ha="right", size="small"
    )
    inferred = by_floor.secondary_xaxis("top", (lambda x: x * per_floor, lambda n: n / per_floor))
    inferred.set_xlabel("Features that it stands for (not run)")
    by_size.set(xlabel="n (features)", ylabel="Lifetime reward")
    floor = r"$\eta^{\mathrm{min}}$ (floor under the step sizes)"
    by_floor.set_xlabel(f"{floor}, at n = {usual['n_features']:,}")
    crosses = "; × some runs diverged" if table["diverged_runs"].any() else ""
    runs = f"{usual['runs']} runs ({sizes['runs'].iloc[-1]} at the largest n)"
    footnote(figure, f"points: mean of {runs}; bars: their range{crosses}")
    return figure
