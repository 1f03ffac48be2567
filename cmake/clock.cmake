# The calendar that tests/support/clock.py moves.
add_library(clock MODULE EXCLUDE_FROM_ALL tests/support/clock.c)
add_dependencies(unit-programs clock)
