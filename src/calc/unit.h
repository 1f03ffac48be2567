/*
 * Reads a unit such as km/h, "square feet" or l/100km. UDUNITS-2 supplies dimensions and the names
 * that unit_names.c lacks; factors are kept as formulas, so that 100 °C is exactly 212 °F.
 */
#pragma once

#include <udunits2.h>

#include "calc/expression/expr.h"
#include "calc/unit_names.h"

typedef struct {
	ut_unit *si;
	int bits, angles;     /* dimensions that UDUNITS takes for plain numbers */
	Expr factor;	      /* to SI */
	bool rough;	      /* the factor is one of UDUNITS', which may have only 7 digits */
	const UnitName *only; /* if it is a single name */
	GStrv notes;
} Unit;

void unit_clear(Unit *unit);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Unit, unit_clear)

/* UDUNITS is not thread-safe: hold this lock for as long as any Unit lives. */
GMutexLocker *unit_lock(void);

/* Fills a zeroed `unit`, which is to be cleared even on failure. `second`: see unit_names_find().
 */
bool unit_read(Calc *calc, const char *text, bool second, Unit *unit);

/* Whether a*b, or a/b for a `power` of -1, has the dimension of metres^length, angles aside. */
bool unit_combines(const Unit *a, const Unit *b, int power, int length);
