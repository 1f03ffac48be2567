"""Times the maths tools against SymPy, mpmath and the standard library, in one run.

    make bench BENCH=maths

Geselle's time includes the MCP round trip over stdio. The peers run inside this process, already
imported and with SymPy's cache emptied; each goes from the text of a problem to that of its answer.
"""

import argparse
import json
import random
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import mpmath
import sympy

from bench.session import session

X = sympy.Symbol("x")

Peers = dict[str, Callable[[], object]]


@dataclass
class Case:
    name: str
    tool: str
    arguments: dict[str, object]
    peers: Peers


def with_mpmath(text: str, x: object = None) -> object:
    return eval(text, vars(mpmath), {"x": x})


def number(name: str, text: str) -> Case:
    peers: Peers = {
        "SymPy": lambda: sympy.sympify(text).evalf(),
        "mpmath": partial(with_mpmath, text),
    }
    return Case(name, "rechnen", {"expression": text}, peers)


def exact(name: str, text: str) -> Case:
    return Case(name, "rechnen", {"expression": text}, {"SymPy": partial(sympy.sympify, text)})


def sample(count: int) -> Case:
    dice = random.Random(count)
    values = [round(dice.gauss(100, 15), 2) for _ in range(count)]
    text = json.dumps(values)

    def describe() -> object:
        data = json.loads(text)
        spread = statistics.stdev(data), statistics.pstdev(data)
        return statistics.mean(data), statistics.quantiles(data), statistics.mode(data), spread

    return Case(f"{count} values", "statistik", {"values": values}, {"statistics": describe})


def symbolic(name: str, tool: str, text: str) -> Case:
    operation = sympy.diff if tool == "differenziere" else sympy.integrate
    peer: Peers = {"SymPy": lambda: operation(sympy.sympify(text), X)}
    return Case(name, tool, {"expression": text}, peer)


def definite(text: str, low: str, high: str, **options: float) -> Case:
    def integrate() -> object:
        function, ends = eval(f"lambda x: {text}", vars(mpmath)), [float(low), float(high)]
        return (mpmath.quadosc if options else mpmath.quad)(function, ends, **options)

    arguments: dict[str, object] = {"expression": text, "from": low, "to": high}
    return Case(f"{text} from {low} to {high}", "integriere", arguments, {"mpmath": integrate})


def conversion() -> Case:
    from sympy.physics import units

    def convert() -> object:
        return units.convert_to(60 * units.mile / units.hour, units.meter / units.second).evalf()

    arguments = {"value": 60, "from": "mph", "to": "m/s"}
    return Case("mph to m/s", "umrechnen", arguments, {"SymPy": convert})


def cases() -> list[Case]:
    waves = "+".join(f"sin({k}*x)*x**{k}" for k in range(1, 201))
    return [
        number("small", "sqrt(2)*sin(1)+exp(3)/7"),
        number("500 terms", "+".join(f"sin({k})*sqrt({k})" for k in range(1, 501))),
        exact("fractions", "1/3+2/7-5/11"),
        exact("3^200000", "3**200000"),
        sample(10),
        sample(100_000),
        symbolic("small", "differenziere", "x**2*sin(x)/(1+x**2)"),
        symbolic("200 terms", "differenziere", waves),
        symbolic("x^2*sin(x)", "integriere", "x**2*sin(x)"),
        symbolic("partial fractions", "integriere", "(x**5+1)/((x**2+1)**2*(x-3)*(x+2))"),
        definite("x**x", "0", "1"),
        definite("exp(-x**2)", "-inf", "inf"),
        definite("sin(x)/x", "0", "inf", omega=1),
        conversion(),
    ]


def measure(solve: Callable[[], object], seconds: float) -> float:
    """The median time in milliseconds, after a warm-up."""
    solve()
    end = time.perf_counter() + seconds
    times: list[float] = []
    while len(times) < 3 or time.perf_counter() < end:
        sympy.core.cache.clear_cache()
        start = time.perf_counter()
        str(solve())
        times.append(time.perf_counter() - start)
    return statistics.median(times) * 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=0.5, help="for each measurement")
    seconds = parser.parse_args().seconds
    sys.set_int_max_str_digits(0)
    print("| Tool | Case | geselle | Best peer | Faster by |\n" + "| --- " * 5 + "|")
    limits = {"output_bytes": 10**6}
    with tempfile.TemporaryDirectory() as folder, session(Path(folder), limits=limits) as client:
        for case in cases():
            own = measure(partial(client.call, case.tool, **case.arguments), seconds)
            best, peer = min((measure(solve, seconds), name) for name, solve in case.peers.items())
            cells = f"{own:.2f} ms | {best:.2f} ms ({peer}) | {best / own:.1f}x"
            print(f"| {case.tool} | {case.name} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
