"""The maths tools on chosen cases. test_maths_random.py checks them against SymPy and mpmath."""

import json
import math
import re
from concurrent.futures import ThreadPoolExecutor

import pytest


def table(text):
    """Rows of cells that are separated by two or more spaces."""
    return [re.split(r"\s{2,}", line.strip()) for line in text.strip().splitlines()]


def first_line(text):
    return text.split("\n")[0]


VALUES = r"""
    0.1+0.2                     0.3
    1/3+1/4                     7/12
    100/1.19                    84.0336134453782
    2**100                      1267650600228229401496703205376
    9007199254740993 + 0        9007199254740993
    25!/23! + 5!!               615
    -2^2 + 2^3^2 + 2^-1         508.5
    3×4÷2−1                     5
    3 x 4                       12
    2² + √9 + 2⁻¹               7.5
    2(3+4)(1+1)                 28
    |−3| + |2|                  5
    \frac{1}{2} \cdot \sqrt{4}  1
    math.sqrt(16) =             4
    0xff + 0b11                 258
    15% of 200                  30
    200*(1+15%)                 230
    -7 % 3 + 7//2               5
    1,5*2                       3
    0,125 * 8                   1
    1.234,5 + 0,5               1235
    1,234,567 + 1 000           1235567
    max(1,5)                    5
    max(1,5; 1)                 1.5
    round(2.675, 2)             2.68
    round(-2.5)                 -3
    log10(0.001) + log(2, 8)    -2.66666666666667
    floor(log10(1000))          3
    sin 30° + cos(pi)           -0.5
    (-8)^(1/3)                  -2
    binomial(100, 50)           100891344545564193334812497256
    2^(10^12) mod 7             2
    1e400 * 1e-400              1
    sqrt(2)^2                   2
    sqrt(2)^2 - 2               0
    sin(10^30)                  -0.0901169019121381
    (10^40 + pi) - 10^40        3.14159265358979
    floor(1 - exp(-200))        0
    9^9^9                       4.28124773175747e+369693099
    exp(pi*sqrt(163)) - 262537412640768744  -7.49927402801814e-13
"""

REFUSALS = """
    9^9^9^9            too large
    (10^30)!           too large
    1/0                division by zero
    sqrt(-1)           undefined in the real numbers
    tan(90°)           undefined in the real numbers
    floor(sqrt(2)^2)   cannot be settled
    gcd(1.5, 3)        whole numbers
    1,234              1234 or 1.234
    1.000 * 2,5        thousands or decimals
    max(1,5, 2)        (1.5, 2) or (1, 5, 2)
    max(1,000)         separate arguments or be part of a number
    round(2,5)         round(2.5) or round(2, 5)
    200 + 15%          a * (1 + 15%) or a + 0.15
    1/2pi              (a/b)*c or a/(b*c)
    e^2pi              a^(b*c) or (a^b)*c
    sin^-1(1)          asin(x) or 1/sin(x)
    2½                 operator is missing
    2frac{1}{2}        a sum or a product
    1.5.2027           cannot read the number
    (1+2               closing bracket is missing
    sqr(4)             did you mean 'sqrt'
    5 kg               without units
    2x                 unknown name 'x'
    2+2=5              equations are not solved
"""


def test_values(gateway):
    for expression, value in table(VALUES):
        assert first_line(gateway.ok("rechnen", expression=expression)) == value, expression


def test_refusals_name_the_cause(gateway):
    for expression, cause in table(REFUSALS):
        assert cause in gateway.refused("rechnen", expression=expression), expression


def test_it_says_what_is_approximate_and_how_it_read(gateway):
    assert gateway.ok("rechnen", expression="\ufeff sqrt(16)\r\n") == "4"
    for expression, remark in table("""
        sqrt(2)^2   approximate
        1/3         approximately 0.333333333333333
        1/0.3       rounded to 15 digits; exactly 10/3
        log(100)    natural logarithm
        sin(30)     radians
        2,5         read 2,5 as 2.5
        1.000 * 3   read the point in 1.000 as a decimal point; for thousands, write 1000
    """):
        assert remark in gateway.ok("rechnen", expression=expression), expression


def test_a_point_that_may_mark_thousands_gets_one_note_in_every_tool(gateway):
    for text in (
        gateway.ok("rechnen", expression="12.500 + 1.250"),
        gateway.ok("statistik", values=["12.500", "1.250", "3"]),
        gateway.ok("umrechnen", value="12.500", **{"from": "m", "to": "km"}),
    ):
        assert text.count("for thousands") == 1 and "write 12500" in text
    for clear in "0.125", "1.25", "1.2500", "1234.567":
        assert "note" not in gateway.ok("rechnen", expression=clear)


def test_a_long_integer_is_whole_or_rounded_but_never_cut(gateway):
    gateway.configure(limits={"output_bytes": 1000})
    assert gateway.ok("rechnen", expression="7^1100") == str(7**1100)
    rounded, remark = gateway.ok("rechnen", expression="7^1200").split("\n")
    assert rounded.endswith("e+1014")
    assert "1015 digits" in remark and remark.endswith(str(7**1200)[-9:])


def test_limits_of_length_and_nesting(gateway):
    assert gateway.ok("rechnen", expression="+".join(["1"] * 40000)) == "40000"
    assert "longer than" in gateway.refused("rechnen", expression="+".join(["1"] * 60000))
    assert gateway.ok("rechnen", expression="(" * 90 + "1" + ")" * 90) == "1"
    for deep in "(" * 5000 + "1", "-" * 5000 + "1", "2^" * 5000 + "1", "sin " * 5000 + "1":
        assert "nested more than" in gateway.refused("rechnen", expression=deep)
    for huge in "1" + "!" * 5001, "cot(" * 40 + "1" + ")" * 40:
        assert "too large" in gateway.refused("rechnen", expression=huge)


def figures(gateway, values):
    lines = gateway.ok("statistik", values=values).split("\n")
    return dict(line.split(": ", 1) for line in lines)


def test_statistics_lose_nothing_to_an_offset(gateway):
    found = figures(gateway, [1000000000.1, 1000000000.2, 1000000000.3])
    assert found["mean"] == "1000000000.2"
    assert found["sample standard deviation"] == "0.1"
    assert found["population variance"] == "0.00666666666666667 (rounded)"
    assert figures(gateway, [1e100, 1, -1e100])["sum"] == "1"


def test_statistics_of_lists_as_people_paste_them(gateway):
    clean = figures(gateway, [1.5, 2, 2, 4])
    assert (clean["mode"], clean["q1"], clean["q3"]) == ("2 (2 times)", "1.875", "2.5")
    for text in "1.5,2,2,4", "1.5, 2, 2, 4", "[1.5 2 2 4]", "\ufeff1.5\r\n2\r\n2\r\n4\r\n":
        assert figures(gateway, text) == clean, text
    assert figures(gateway, "1,5; 2; 2; 4")["sum"] == clean["sum"]
    assert "undefined" in figures(gateway, [5])["sample variance"]
    assert "value 2" in gateway.refused("statistik", values=[1, "n/a"])
    assert "1234 or 1.234" in gateway.refused("statistik", values=["1,234", "5"])
    assert "0 values" in gateway.refused("statistik", values=[])


def test_derivatives_are_simplified(gateway):
    for expression, derivative in table("""
        x^3 + 2x^2 - 5x + 1   3*x^2 + 4*x - 5
        x/(x+1)               1/(x + 1)^2
        sin(x)^2 + cos(x)^2   0
        x ln x - x            ln(x)
        xe^x                  (x + 1)*exp(x)
        x^x                   x^x*(ln(x) + 1)
        f(x) = ax² + bx + c   2*a*x + b
        0.25x^2               0.5*x
        sqrt(x^2)             x/abs(x)
    """):
        assert first_line(gateway.ok("differenziere", expression=expression)) == derivative


def test_a_derivative_at_a_point(gateway):
    assert gateway.ok("differenziere", expression="x^3", at=2) == "12\nderivative: 3*x^2"
    found = gateway.ok("differenziere", expression="sin(t)", variable="t", at="pi/3")
    assert first_line(found) == "0.5"
    assert "'variable'" in gateway.refused("differenziere", expression="sin(t)")
    for expression, at in ("abs(x)", 0), ("ln(x)", -1), ("x/x", 0), ("sqrt(x)", 0):
        assert "no value" in gateway.refused("differenziere", expression=expression, at=at)
    assert "division by zero" in gateway.refused("differenziere", expression="x + 1/0")
    assert "no rule" in gateway.refused("differenziere", expression="floor(x)")


def test_antiderivatives(gateway):
    for expression, antiderivative in table("""
        x^2 + 3x + 1 dx   x^3/3 + 3*x^2/2 + x
        1/x               ln(abs(x))
        x e^x             (x - 1)*exp(x)
        e^x sin(x)        (sin(x) - cos(x))*exp(x)/2
        1/(x ln(x))       ln(abs(ln(x)))
        1/(x^2 + a^2)     atan(x/a)/a
        1/(x^4+5x^2+4)    atan(x)/3 - atan(x/2)/6
        sin(x)^2          x/2 - sin(2*x)/4
        tan(x)^2          tan(x) - x
        sqrt(1 - x^2)     x*sqrt(1 - x^2)/2 + asin(x)/2
        sqrt(x^2)         x*abs(x)/2
        x(x^2+1)^50       (x^2 + 1)^51/102
        e^sqrt(x)         2*(sqrt(x) - 1)*exp(sqrt(x))
        exp(-x^2)         sqrt(pi)*erf(x)/2
    """):
        assert first_line(gateway.ok("integriere", expression=expression)) == antiderivative
    for expression in "x^x", "sin(x)/x", "exp(x^2)":
        assert "no antiderivative" in gateway.refused("integriere", expression=expression)


def between(expression, low, high):
    return {"expression": expression, "from": low, "to": high}


PI = math.pi
INTEGRALS = [
    ("x^2", 0, 1, 1 / 3),
    ("1/x", 2, 1, -math.log(2)),
    ("sin(x)", 0, "10^6", 1 - math.cos(1e6)),
    ("1/(2+cos(x))", 0, "2pi", 2 * PI / 3**0.5),
    ("floor(x)", 0, 10, 45),
    ("mod(x^2,1)", 0, 10, 4.796280436481087),
    ("1/sin(x) - 1/x", 0, 1, math.log(2 * math.tan(0.5))),
    ("sin(x^2-2)/(x^2-2)*2x", 0, 2, 2 * 1.605412976802695),
    ("1 - x/sqrt(x^2+1)", 0, "inf", 1),
    ("mod(x,pi)", 0, 10, (3 * PI**2 + (10 - 3 * PI) ** 2) / 2),
    ("mod(exp(x),1)", 0, 1, math.e - 1 - 1 - (1 - math.log(2))),
    ("ln(abs(x-1)) + ln(abs(x-1-1e-20))", 0, 2, -4),
    ("sin(x)/sqrt(x)", 0, "inf", (PI / 2) ** 0.5),
    ("acos(x*sinh(x)) + asin(x*sinh(x))", 0, 0.5, PI / 4),
    ("exp(-x^2)", "-inf", "∞", PI**0.5),
    ("x^3/(e^x-1)", 0, "inf", PI**4 / 15),
    ("ln(sin(x))", 0, "pi", -PI * math.log(2)),
    ("sqrt(tan(x))", 0, "pi/2", PI / 2**0.5),
    ("1/sqrt(abs(x^2-2))", 0, 2, PI / 2 + math.acosh(2**0.5)),
    ("x^-0.99", 0, 1, 100),
    ("1/(x ln(x)^2)", 2, "inf", 1 / math.log(2)),
    ("exp(-(x-10^6)^2*10^6) + exp(-x)", 0, "inf", 1 + PI**0.5 / 1000),
    ("exp(-x^2 + 2000x - 10^6)", "-inf", "inf", PI**0.5),
    ("10^20*cos(x)/(1 + 10^40*(x-1/3)^2)", 0, 1, PI * math.cos(1 / 3)),
    ("max(0, 1-abs(x-500))", "-inf", "inf", 1),
    ("sin(x)/x", 0, "inf", PI / 2),
    ("exp(-x)*sin(x)", 0, "inf", 0.5),
    ("x*exp(-x^2)", "-inf", "inf", 0),
]


def test_definite_integrals_lie_within_their_estimate(gateway):
    for *problem, truth in INTEGRALS:
        text = gateway.ok("integriere", **between(*problem))
        estimate = float(re.search(r"error estimate: (\S+)", text)[1])
        assert abs(float(first_line(text)) - truth) <= estimate + 1e-14 * abs(truth), problem
        assert estimate < 1e-8, problem
    assert first_line(gateway.ok("integriere", **between("a*x", 0, "b"))) == "a*b^2/2"


def test_integrals_without_a_value_get_none(gateway):
    for *problem, cause in table("""
        1/x                 -1    1     diverges at 0
        1/x^2               -1    2     diverges at 0
        1/(x^2-2)           0     2     diverges at 1.414213562
        1/(x^2-2x+1)        0     3     diverges at 1
        1/(1-cos(x))        1     7     diverges at 6.283185307
        tan(x)              0     pi    diverges at 1.570796327
        1/x                 1     inf   diverges at inf
        exp(-x) + 1e-30/x   1     inf   diverges at inf
        x                   -inf  inf   diverges
        1/(x ln(x))         2     inf   diverges
        sin(x)              0     inf   diverges
        abs(sin(x))/x       1     inf   diverges
        sin(x)/x + 1e-9/x   1     inf   diverges
        sin(x)/x + 1e-12/x  1     inf   diverges
        (sin(x)+1e-40)/x    -inf  -1    diverges
        (sin(x)+1e-9)/x^1.2   1   inf   does not settle
        1 + 1e-200/x        0     1     diverges at 0
        1 + 1e-40/(x-1-1e-15)   1   2   diverges at 1
        1 + 1e-200/(x-1-1e-80)^2   1   2   diverges at 1
        ln(abs(x-1)) + 1e-60/(x-1-1e-20)^2   0   2   diverges at 1
        ln(abs(x^2-2)) + 1e-30/(x^2-2-1e-20)   0   2   diverges
        exp(-x^2) + 1e-40*tan(2x)   0   1   diverges at 0.785
        exp(x^2)*(1 + 1e-90/(cos(x)-x))   0   2   diverges at 0.739
        sqrt(1 + 1e-90*tan(2x)^2)   0   1   diverges at 0.785
        ln(2 + abs(tan(2x))) + exp(1e-90*tan(2x)^2)   0   1   diverges at 0.785
        sqrt(1 + exp(-300x)/(x^2-2)^2)   0   2   diverges at 1.414
        1 + 1e-40*tan(2x) + 1e-40/(x^2-0.5)   0   1   diverges at 0.707
        1 + 1e-60*tan(2x) + 1e-70/cos(2x)   0   1   diverges at 0.785
        (x^2-2+1e-90)/(x^2-2)   0   2   diverges at 1.414
        (sin(x^2-2)+exp(-300))/(x^2-2)   0   2   diverges at 1.414
        1/sin(x^2-2) - cos(1e-50)/(x^2-2)   1   2   diverges at 1.414
        sqrt(1 + 1e-1200/x^2)   0   1   diverges at 0
        sqrt(1/x^4 + 1e-1200/x^2)   1   inf   diverges at inf
        sqrt(x)^2           -1    1     no real value
        1/x^2               -a    a     letters
    """):
        assert cause in gateway.refused("integriere", **between(*problem)), problem
    assert "both" in gateway.refused("integriere", expression="x", to=1)


def quantity(value, source, target):
    return {"value": value, "from": source, "to": target}


CONVERSIONS = """
    100    °C               °F                 212
    98.6   F                C                  37
    -40    Grad Celsius     Fahrenheit         -40
    10     delta_C          F                  18
    1      J/(kg °C)        J/g K              0.001
    1      mF               F                  0.001
    1      oz               g                  28.349523125
    8      oz               ml                 236.5882365
    1      imperial pint    l                  0.56826125
    2      Pfund            kg                 1
    60     mph              km/h               96.56064
    36     km/h             Meter pro Sekunde  10
    1,5    Stunden          Minuten            90
    1      acre             Quadratmeter       4046.8564224
    1      square feet      cm²                929.0304
    1      GiB              MB                 1073.741824
    1      KB               bytes              1000
    100    Mb               MB                 12.5
    1      PiB              B                  1125899906842624
    1      a                Tage               365.25
    1      a                m2                 100
    1      kcal             kJ                 4.184
    100    PS               kW                 73.549875
    5      l/100km          km/l               20
    3000   rpm              Hz                 50
    180    deg              rad                3.14159265358979
    1      ohm              mΩ                 1000
    1      furlong          m                  201.168
"""


def test_conversions_also_from_many_threads(gateway):
    def convert(row):
        return first_line(gateway.ok("umrechnen", **quantity(*row[:3])))

    gateway.start()
    with ThreadPoolExecutor(8) as pool:
        found = list(pool.map(convert, table(CONVERSIONS)))
    assert found == [row[3] for row in table(CONVERSIONS)]


def test_conversions_state_a_reading_or_refuse(gateway):
    assert "US" in gateway.ok("umrechnen", **quantity(1, "pint", "l"))
    assert "365.25" in gateway.ok("umrechnen", **quantity(1, "month", "days"))
    assert "6 digits" in gateway.ok("umrechnen", **quantity(1, "furlong", "m"))
    for *problem, cause in table("""
        1      ton      kg    tonne (1000 kg), a short ton
        1      ML       l     millilitre) or megalitre
        1      s        Hz    different things
        1      B        %     different things
        1      rad      %     different things
        -300   °C       K     absolute zero
        1      EUR      USD   currencies
        1      dBm      W     decibels
        1      metter   m     did you mean 'meter'
    """):
        assert cause in gateway.refused("umrechnen", **quantity(*problem)), problem


@pytest.mark.parametrize("tool", ["rechnen", "calculate"])
def test_the_command_line(gateway, tool):
    gateway.start()
    done = gateway.cli("call", tool, json.dumps({"expr": "6*7"}))
    assert (done.returncode, done.stdout) == (0, "42\n")
