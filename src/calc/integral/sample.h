/* Values of an expression at many points: in hardware where that is good enough, else in MPFR. */
#pragma once

#include "calc/expression/expr.h"

/* Where a zero such as sin(x)^2 + cos(x)^2 - 1 is no longer asked for its digits. */
#define SAMPLE_AS_GOOD_AS_ZERO 1e-500L

typedef struct {
	double value, error; /* not finite where doubles cannot tell */
} Estimate;

/* An expression compiled for doubles, with a running bound on the rounding error. */
typedef struct Quick Quick;

Quick *quick_new(Calc *calc, Expr expr);
void quick_free(Quick *quick);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Quick, quick_free)

Estimate quick_run(const Quick *quick, Estimate x);

/* A point on the axis that distances are measured from. */
typedef struct {
	Expr at; /* a number */
	double near;
	double reach; /* the logarithm of the least distance at which it may be approached */
} Anchor;

/* `bits` says how well `at` matches the true point; 0: exactly. */
Anchor anchor_new(Calc *calc, mpq_srcptr at, long bits);
Anchor anchor_of_double(Calc *calc, double at);

typedef struct {
	Calc *calc;
	Expr expr;  /* as it was typed, for simplifying may widen its domain */
	Expr shape; /* its canonical form */
	Quick *quick;
} Sampler;

typedef struct {
	long double value, error;
} Sum;

/*
 * d * f(anchor + direction*d) for d = exp(log_distance), which may be far beyond what doubles hold.
 * The error is small against the result, or else against `scale`.
 */
RealFault sample_weighted(const Sampler *sampler, const Anchor *anchor, int direction,
			  double log_distance, long double scale, Sum *result);

/* A bound on |expr| from `low` to `high`; infinite unless it is defined and continuous there. */
long double sample_bound(Calc *calc, Expr expr, double low, double high);
