"""The maths tools against SymPy, mpmath and Python's fractions, on seeded random input.

MATHS_ROUNDS=2000 makes a long run of it.
"""

import os
import random
import re
import statistics
from fractions import Fraction

import mpmath
import pytest
import sympy

ROUNDS = int(os.environ.get("MATHS_ROUNDS", 20))
X = sympy.Symbol("x", real=True)
FUNCTIONS = "sin cos tan exp ln sqrt atan asin acos sinh cosh tanh asinh erf abs".split()  # noqa: SIM905


@pytest.fixture
def dice():
    with mpmath.workdps(60):
        yield random.Random(2027)


def expression(dice, depth, leaves, functions=FUNCTIONS):
    if depth == 0 or dice.random() < 0.1:
        return dice.choice([*leaves, str(dice.randint(1, 9)), f"{dice.uniform(0.1, 5):.2f}"])
    a, b = (expression(dice, depth - 1, leaves, functions) for _ in range(2))
    if a == b:  # Of x - x, an interval cannot show that it is not negative.
        return a
    if functions and dice.random() < 0.4:
        return f"{dice.choice(functions)}({a})"
    power = dice.choice(["2", "3", "-1", "-2", *(["(1/2)", "(3/2)"] if functions else [])])
    return dice.choice([f"({a} + {b})", f"({a} - {b})", f"{a}*{b}", f"{a}/({b})", f"({a})^{power}"])


def as_python(text, number):
    return re.sub(r"\d+(\.\d+)?", rf"{number}('\g<0>')", text).replace("^", "**")


def real_only(function):
    def checked(value):
        if isinstance(value, mpmath.mpc) or abs(value) > 1e5:
            raise ValueError
        return function(value)

    return checked


NAMES = {name: real_only(getattr(mpmath, name, abs)) for name in FUNCTIONS}
NAMES |= {"mpf": mpmath.mpf, "pi": mpmath.pi, "e": mpmath.e}


def as_function(text):
    """In mpmath. It raises ValueError or ZeroDivisionError where there is no real value."""
    code = compile(as_python(text, "mpf"), "expression", "eval")

    def function(x=None):
        if isinstance(value := eval(code, NAMES, {"x": x}), mpmath.mpc):
            raise ValueError
        return value

    return function


def steady(compute):
    """What `compute` gives, if it gives that at twice the precision too; else None."""
    try:
        rough = compute()
        with mpmath.workdps(120):
            fine = compute()
    except (ValueError, ZeroDivisionError):
        return None
    return fine if fine and abs(rough - fine) <= abs(fine) * 1e-30 else None


def value_of(result):
    line = result.text.split("\n")[0]
    return mpmath.fdiv(*line.split("/")) if "/" in line else mpmath.mpf(line)


def assert_digits(result, truth, case):
    assert not result.is_error, (case, result.text)
    unit = mpmath.mpf(10) ** (mpmath.floor(mpmath.log10(abs(truth))) - 14)
    assert abs(value_of(result) - truth) <= unit * 0.5001, (case, result.text, truth)


def test_fractions_are_exact(gateway, dice):
    for _ in range(ROUNDS * 2):
        text = expression(dice, 3, [str(dice.getrandbits(80))], functions=[])
        result = gateway.call("rechnen", expression=text)
        try:
            truth = eval(as_python(text, "Fraction"))
        except ZeroDivisionError:
            assert result.is_error and "division by zero" in result.text, text
            continue
        exact = re.search(r"exactly (\S+)", result.text)
        if exact or "rounded" not in result.text:
            assert Fraction(exact[1] if exact else result.text.split("\n")[0]) == truth, text
        else:
            assert_digits(result, mpmath.fdiv(truth.numerator, truth.denominator), text)


def test_every_digit_is_right(gateway, dice):
    cases = [expression(dice, 4, ["(pi/7)", "e"]) for _ in range(ROUNDS * 4)]
    known = [(text, truth) for text in cases if (truth := steady(as_function(text)))]
    assert len(known) > ROUNDS
    for text, truth in known:
        assert_digits(gateway.call("rechnen", expression=text), truth, text)


def test_statistics(gateway, dice):
    for _ in range(ROUNDS):
        offset = dice.choice([0, 10**12])
        texts = [f"{offset + dice.gauss(0, 9):.{dice.randint(0, 3)}f}" for _ in range(30)]
        texts = texts[: dice.randint(2, 30)]
        data = [Fraction(text) for text in texts]
        q1, median, q3 = statistics.quantiles(data, method="inclusive")
        lines = gateway.ok("statistik", values=texts).split("\n")
        found = {name: rest.split()[0] for name, rest in (line.split(": ") for line in lines)}
        for name, truth in {"sum": sum(data), "q1": q1, "median": median, "q3": q3}.items():
            assert Fraction(found[name]) == truth, texts
        for name, truth in {
            "mean": statistics.mean(data),
            "sample variance": statistics.variance(data),
            "population standard deviation": statistics.pvariance(data) ** 0.5,
        }.items():
            assert float(found[name]) == pytest.approx(truth, rel=1e-14), texts


def test_derivatives(gateway, dice):
    checked = 0
    for _ in range(ROUNDS * 2):
        text, at = expression(dice, 3, ["x"] * 5), f"{dice.uniform(-3, 3):.4f}7"
        if not steady(lambda: as_function(text)(mpmath.mpf(at))):  # noqa: B023
            continue
        slope = sympy.diff(sympy.sympify(text, {"x": X, "abs": sympy.Abs}, rational=True), X)
        truth = slope.evalf(40, subs={X: sympy.Rational(at)})
        if not truth.is_Float or abs(truth) < 1e-30:
            continue
        result = gateway.call("differenziere", expression=text, at=at)
        assert_digits(result, mpmath.mpf(truth), (text, at))
        shown = as_function(result.text.split("derivative: ")[1].split("\n")[0])
        again = steady(lambda: shown(mpmath.mpf(at)))  # noqa: B023
        assert again is None or mpmath.almosteq(again, truth, 1e-25), (text, result.text)
        checked += 1
    assert checked > ROUNDS / 2


FORMS = [
    "{p}*exp({l})",
    "{p}*sin({l})",
    "{p}*ln(x)",
    "{p}/(({l})*({q}))",
    "({l})/({q})^2",
    "{p}*sqrt({l})",
    "{p}/sqrt({q})",
    "exp({l})*cos({m})",
    "sin({l})*cos({m})",
    "sin({l})^{n}*cos({l})^{k}",
    "x*atan({n}*x)",
    "x^{n}*exp(-{k}*x^2)",
]


def test_antiderivatives_of_the_elementary_forms(gateway, dice):
    def line():
        return f"{dice.choice([-3, -1, 1, 2, 5])}*x + {dice.randint(1, 9)}"

    for round_ in range(ROUNDS):
        n, k = dice.randint(1, 4), dice.randint(1, 4)
        quadratic = f"{dice.choice([-1, 1, 2])}*x^2 + {line()}"
        parts = {"p": f"(x^{k + 1} + {line()})", "l": line(), "m": line(), "q": quadratic}
        text = FORMS[round_ % len(FORMS)].format(n=n, k=k, **parts)
        found = as_function(gateway.ok("integriere", expression=text).split("\n")[0])
        at = mpmath.mpf("0.0731")
        assert mpmath.almosteq(mpmath.diff(found, at), as_function(text)(at), 1e-25), text


def test_definite_integrals(gateway, dice):
    checked = 0
    for _ in range(ROUNDS):
        text = expression(dice, 3, ["x"] * 5)
        low, high = (f"{dice.uniform(-1, 3):.2f}" for _ in range(2))
        result = gateway.call("integriere", expression=text, **{"from": low, "to": high})
        try:
            with mpmath.workdps(22):
                ends = mpmath.linspace(mpmath.mpf(low), mpmath.mpf(high), 3)
                truth, doubt = mpmath.quad(as_function(text), ends, error=True, maxdegree=5)
        except (ValueError, ZeroDivisionError):
            continue
        # Where mpmath's own estimate is poor there is a pole or a kink, and it is no judge.
        if doubt > 1e-18 * abs(truth) or not 1e-9 < abs(truth) < 1e15 or low == high:
            continue
        assert not result.is_error, (text, low, high, result.text)
        estimate = float(re.search(r"error estimate: (\S+)", result.text)[1])
        assert abs(value_of(result) - truth) <= estimate + abs(truth) * 1e-14, (text, low, high)
        assert estimate <= 1e-9 * max(abs(truth), 1), (text, low, high)
        checked += 1
    assert checked > ROUNDS / 5


def test_peaks_and_poles_anywhere(gateway, dice):
    for _ in range(ROUNDS // 2):
        place = f"{dice.uniform(1, 9):.5f}*sqrt(2)*10^{dice.randint(-3, 9)}"
        width = f"10^({dice.randint(-12, 2)})"
        bounds = {"from": "-inf", "to": "inf"}
        peak = f"exp(-((x - {place})/{width})^2)/{width} + exp(-x^2)"
        result = gateway.call("integriere", expression=peak, **bounds)
        assert not result.is_error, (peak, result.text)
        assert mpmath.almosteq(value_of(result), 2 * mpmath.sqrt(mpmath.pi), 1e-9), peak
        pole = f"{width}/(x - {place})^{dice.randint(1, 2)}/(1 + x^2) + exp(-x^2)"
        assert "diverges at" in gateway.refused("integriere", expression=pole, **bounds), pole
