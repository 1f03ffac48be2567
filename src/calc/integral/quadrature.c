#include "calc/integral/quadrature.h"

#include <math.h>

#include "calc/algebra/algebra.h"
#include "calc/integral/faint.h"
#include "calc/integral/landmarks.h"
#include "calc/number/digits.h"

#define FIRST_STEP 0.5
#define MIN_LEVELS 2
#define USUAL_LEVELS 8
#define MAX_LEVELS 9	/* when halving has not helped */
#define MAX_HALVINGS 10 /* of a piece that does not settle */
#define NEGLIGIBLE 1e-17L
#define TOLERANCE 2e-15L
#define DEEP 700       /* an end is probed at least down to a distance of exp(-DEEP) */
#define DEEPEST 1.5e11 /* about what MPFR's exponents hold */

/* Half of a piece: from its middle, at t = 0, towards one end. */
typedef struct {
	const Anchor *anchor;
	int direction;
	double log_width; /* NAN for an infinite piece, whose halves share the anchor... */
	bool outward;	  /* ...and of which one leads away from it */
	double extent;	  /* in t */
} Arm;

typedef struct {
	const Sampler *sampler;
	Arm arms[2];
	long double scale;    /* the largest sample so far */
	long double tail;     /* what lies beyond the arms, at most */
	long double backdrop; /* the size against which a sliver of a piece need not be exact */
} Piece;

typedef struct {
	double log_distance, weight;
} Station;

static Station station_at(const Arm *arm, double t)
{
	double grown = exp(t), depth = G_PI_2 * (grown - 1 / grown),
	       pace = G_PI_2 * (grown + 1 / grown);
	double rest = exp(-depth);

	if (isnan(arm->log_width))
		return (Station){ arm->outward ? depth / 2 : -depth / 2, pace / 2 };
	return (Station){ arm->log_width - depth - log1p(rest), pace / (1 + rest) };
}

static RealFault sample_arm(Piece *piece, const Arm *arm, Station station, Sum *sum)
{
	RealFault fault =
		sample_weighted(piece->sampler, arm->anchor, arm->direction, station.log_distance,
				MAX(piece->scale / (8 * station.weight), piece->backdrop), sum);

	if (!fault)
		piece->scale = MAX(piece->scale, fabsl(sum->value));
	return fault;
}

static bool refuse_at(Calc *calc, const char *problem, double x, const char *advice)
{
	g_autofree char *place =
		isinf(x) ? g_strdup(x > 0 ? "inf" : "-inf") : digits_of_double(x, 10);

	return calc_fail(calc, ERR_INVALID, "%s %s; %s", problem, place, advice);
}

static bool refuse_sample(Piece *piece, const Arm *arm, Station station, RealFault fault)
{
	double x = arm->anchor->near + arm->direction * exp(station.log_distance);

	return refuse_at(piece->sampler->calc,
			 fault == FAULT_UNSURE || fault == FAULT_TOO_LARGE
				 ? "the integrand is too large or too wild to compute at"
				 : "the integrand has no real value at",
			 x, "check it and the bounds");
}

static bool refuse_end(Piece *piece, const Arm *arm, bool certain)
{
	return refuse_at(piece->sampler->calc,
			 certain ? "the integral diverges at"
				 : "the integral diverges, or converges too slowly to compute, at",
			 arm->outward ? arm->direction * (double)INFINITY : arm->anchor->near,
			 certain ? "it has no finite value" : "no value can be given");
}

/* Sizes are compared with each other, so one that rounding has swallowed is sampled again. */
static long double measure(const Piece *piece, const Arm *arm, Station station, Sum sum)
{
	if (sum.error > 1e-10L * fabsl(sum.value) &&
	    sample_weighted(piece->sampler, arm->anchor, arm->direction, station.log_distance, 0,
			    &sum))
		return 0;
	return fabsl(sum.value) > 2 * sum.error ? fabsl(sum.value) : 0;
}

/* Walks towards the end to see how far the arm matters, and whether it dies away at all. */
static bool probe_arm(Piece *piece, Arm *arm)
{
	long double size = 0, term = 0, last_size = 0, last_term = 0;
	double start = station_at(arm, 0).log_distance, depth = 0;
	RealFault fault = FAULT_NONE;

	for (int i = 0;; i++) {
		Station station = station_at(arm, i * FIRST_STEP);
		bool faded = term <= NEGLIGIBLE * piece->scale && size <= last_size / 2;
		Sum sum;

		if (faded && depth > DEEP)
			return true;
		if (fabs(station.log_distance) < DEEPEST &&
		    (arm->outward || station.log_distance > arm->anchor->reach) &&
		    !(fault = sample_arm(piece, arm, station, &sum))) {
			arm->extent = faded && i > 4 && fabsl(sum.value) <= size ? arm->extent
										 : i * FIRST_STEP;
			last_size = size;
			last_term = term;
			size = measure(piece, arm, station, sum);
			term = size * station.weight;
			depth = fabs(station.log_distance - start);
			continue;
		}
		if (fault && (i < 2 || (fault != FAULT_UNSURE && fault != FAULT_TOO_LARGE)))
			return refuse_sample(piece, arm, station, fault);
		piece->tail += 4 * term;
		return (i > 1 && term <= 0.7L * last_term && term <= 1e-7L * piece->scale) ||
		       refuse_end(piece, arm,
				  (depth > 40 || fault == FAULT_TOO_LARGE) &&
					  size >= last_size * (1 - 1e-9L));
	}
}

/* Adds the points that `level` has and the levels before it had not. */
static bool add_level(Piece *piece, int level, Integral *sums)
{
	double step = ldexp(FIRST_STEP, -level);

	for (int side = 0; side < 2; side++) {
		const Arm *arm = &piece->arms[side];

		for (int i = level ? 1 : side; i * step <= arm->extent; i += level ? 2 : 1) {
			Station station = station_at(arm, i * step);
			Sum sum;
			RealFault fault = sample_arm(piece, arm, station, &sum);

			if (fault)
				return refuse_sample(piece, arm, station, fault);
			sums->value += sum.value * station.weight;
			sums->error += sum.error * station.weight;
			sums->mass += fabsl(sum.value) * station.weight;
		}
	}
	return calc_proceed(piece->sampler->calc);
}

/* False, without a failure, when the levels do not come to agree. */
static bool integrate_piece(Piece *piece, int levels, Integral *result)
{
	Integral sums = { 0 };

	if (!probe_arm(piece, &piece->arms[0]) || !probe_arm(piece, &piece->arms[1]))
		return false;
	for (int level = 0; level <= levels && add_level(piece, level, &sums); level++) {
		long double step = ldexpl(FIRST_STEP, -level);
		long double change = fabsl(sums.value * step - result->value);
		long double noise = (sums.error + TOLERANCE * sums.mass) * step + piece->tail;

		*result = (Integral){ sums.value * step, change + noise, sums.mass * step };
		if (level >= MIN_LEVELS && change <= noise + TOLERANCE * piece->backdrop)
			return true;
	}
	return false;
}

static Piece piece_between(const Sampler *sampler, const Anchor *from, const Anchor *to)
{
	g_auto(Ratio) width = ratio_new();
	MPFR_DECL_INIT(logarithm, 64);
	double log_width;

	if (!from->at || !to->at) {
		Arm inward = { from->at ? from : to, from->at ? 1 : -1, NAN };

		return (Piece){ sampler,
				{ inward, { inward.anchor, inward.direction, NAN, true } } };
	}
	mpq_sub(&width, to->at->number, from->at->number);
	mpfr_set_q(logarithm, &width, MPFR_RNDN);
	log_width = (double)logl(mpfr_get_ld(logarithm, MPFR_RNDN));
	return (Piece){ sampler, { { from, 1, log_width }, { to, -1, log_width } } };
}

static Anchor split_between(Calc *calc, const Anchor *from, const Anchor *to)
{
	const Anchor *end = from->at ? from : to;
	Expr at = from->at && to->at
			  ? algebra_scale(calc, algebra_add(calc, from->at, to->at), 1, 2)
			  : anchor_of_double(calc, end->near + (from->at ? 1 : -1) *
								       (16 + fabs(end->near)))
				    .at;

	return anchor_new(calc, at->number, 0);
}

static void add_piece(const Sampler *sampler, Anchor from, Anchor to, int halvings, Integral *total)
{
	Piece piece = piece_between(sampler, &from, &to);
	Integral part = { 0 };
	double log_width = piece.arms[0].log_width;
	bool settled;

	piece.backdrop = total->mass / 1000;
	settled = integrate_piece(&piece, halvings ? USUAL_LEVELS : MAX_LEVELS, &part);

	if (!settled && halvings > 0 && !sampler->calc->error) {
		Anchor middle = split_between(sampler->calc, &from, &to);

		add_piece(sampler, from, middle, halvings - 1, total);
		add_piece(sampler, middle, to, halvings - 1, total);
		return;
	}
	total->value += part.value;
	total->mass += part.mass;
	/* Of a piece that never settled no digit counts, and a width is as good as its logarithm.
	 */
	total->error += settled ? part.error : 2 * part.mass;
	total->error += isnan(log_width) ? 0 : fabsl(part.value * log_width) * DBL_EPSILON;
}

static void rule_out_faint_poles(const Sampler *sampler, const Anchor *from, const Anchor *to)
{
	Piece piece = piece_between(sampler, from, to);

	for (int side = 0; side < 2 && calc_proceed(sampler->calc); side++) {
		const Arm *arm = &piece.arms[side];

		if (faint_pole_may_lie(sampler, arm->anchor, arm->direction, arm->outward))
			refuse_at(
				sampler->calc, "cannot tell whether the integral diverges at",
				arm->outward ? arm->direction * (double)INFINITY
					     : arm->anchor->near,
				"a very small part may have a pole there, so integrate that alone");
	}
}

bool quadrature_add(const Sampler *sampler, Anchor from, Anchor to, Integral *total)
{
	g_autoptr(GArray) anchors = landmarks_find(sampler->calc, sampler->shape, from, to);

	for (guint i = 1; i < anchors->len && !sampler->calc->error; i++)
		add_piece(sampler, g_array_index(anchors, Anchor, i - 1),
			  g_array_index(anchors, Anchor, i), MAX_HALVINGS, total);
	for (guint i = 1; i < anchors->len && !sampler->calc->error; i++)
		rule_out_faint_poles(sampler, &g_array_index(anchors, Anchor, i - 1),
				     &g_array_index(anchors, Anchor, i));
	return !sampler->calc->error;
}
