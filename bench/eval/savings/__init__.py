"""Whether delegating costs a master fewer tokens than doing the work itself."""
