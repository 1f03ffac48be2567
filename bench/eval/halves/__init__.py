"""The tasks. Geselle is changed on the evidence of `tune`, and `report` is what gets published."""

from . import report, tune

HALVES = {"tune": tune.RECIPES, "report": report.RECIPES, "all": tune.RECIPES + report.RECIPES}
