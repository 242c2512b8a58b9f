"""Pictures of a separation: one offline HTML page, and the same figures in matplotlib."""

from unbraid.report._figures import (
    plot_components,
    plot_convergence,
    plot_dependence,
    plot_expected_sir,
)
from unbraid.report._page import write_report
from unbraid.report._room import write_room_report

__all__ = [
    "plot_components",
    "plot_convergence",
    "plot_dependence",
    "plot_expected_sir",
    "write_report",
    "write_room_report",
]
