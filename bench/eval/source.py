"""Finds the functions of a Python, JavaScript or C file, and the small changes that break them.

It is made for the eval's own packages, whose functions close at the indent at which they open.
"""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PurePath

LANGUAGES = {".py": "python", ".js": "javascript", ".c": "c", ".h": "c"}

QUOTED = r"""\"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'"""
COMMENT = r"//[^\n]*|/\*.*?\*/"
REGEX_LITERAL = r"(?<=[(=,\s])/(?![ =])(?:\\.|\[[^]\n]*]|[^/\n])+/"
NOT_CODE = {
    "python": rf"\"\"\".*?\"\"\"|'''.*?'''|#[^\n]*|{QUOTED}",
    "javascript": rf"{COMMENT}|`[^`]*`|{QUOTED}|{REGEX_LITERAL}",
    "c": rf"{COMMENT}|{QUOTED}|(?<=\n)#[^\n]*",
}
# Each gives the indent and the name, and ends with the line of the opening brace.
HEADERS = {
    "javascript": r"^([ \t]*)(?:function (\w+)|[\w.]+\.(\w+) = function) ?\([^(){}]*\) \{\n",
    "c": r"^()\w[\w *]*?(\w+)\([^(){};]*\)\s*\{\n",
}

BINARY = [("<", "<="), (">", ">="), ("==", "!="), ("===", "!=="), ("+", "-"), ("+=", "-=")]
BINARY += [("and", "or"), ("&&", "||"), ("<<", ">>"), ("&", "|")]
PAIRS = [(f" {a} ", f" {b} ") for a, b in BINARY] + [("True", "False"), ("true", "false")]
SWAPS = dict(PAIRS) | {b: a for a, b in PAIRS} | {"not ": "", "!": ""}
SITES = r" (?:[-+<>=!&|]+|and|or) |\b(?:[Tt]rue\b|[Ff]alse\b|not )|!(?!=)|(?<![\w.])\d+(?![\w.])"


@dataclass(frozen=True)
class Function:
    """The numbers are offsets into the file, each at the start of a line."""

    name: str
    start: int
    body: int  # after the header
    code: int  # after the docstring too
    end: int
    indent: str


@dataclass(frozen=True)
class Mutation:
    function: Function
    offset: int
    old: str
    new: str

    def applied_to(self, text: str) -> str:
        return text[: self.offset] + self.new + text[self.offset + len(self.old) :]


def language(path: str) -> str:
    return LANGUAGES[PurePath(path).suffix]


def masked(path: str, text: str) -> str:
    """The text at the same length, with '~' in place of comments and strings."""
    return re.sub(
        NOT_CODE[language(path)], lambda found: re.sub(".", "~", found[0]), text, flags=re.DOTALL
    )


def python_functions(text: str) -> Iterator[Function]:
    starts = [0, *(found.end() for found in re.finditer("\n", text))]
    for node in ast.walk(ast.parse(text)):
        if isinstance(node, ast.FunctionDef) and node.end_lineno:
            first = node.body[0]
            body = first.lineno - 1
            code = first.end_lineno if ast.get_docstring(node) and first.end_lineno else body
            lines = (node.lineno - 1, body, code, node.end_lineno)
            start, body, code, end = (starts[line] for line in lines)
            yield Function(node.name, start, body, code, end, " " * node.col_offset)


def braced_functions(path: str, text: str) -> Iterator[Function]:
    code = masked(path, text)
    for header in re.finditer(HEADERS[language(path)], code, re.MULTILINE):
        indent, body, name = header[1], header.end(), header[header.lastindex or 0]
        if closing := re.compile(rf"^{indent}}}.*\n", re.MULTILINE).search(code, body):
            yield Function(name, header.start(), body, body, closing.end(), indent)


def functions(path: str, text: str) -> list[Function]:
    """Those that are in no other function, in the file's order."""
    every = list(
        python_functions(text) if language(path) == "python" else braced_functions(path, text)
    )
    outer = [f for f in every if not any(g.start < f.start < g.end for g in every)]
    return sorted(outer, key=lambda function: function.start)


def mutations(path: str, text: str) -> list[Mutation]:
    """Every swap of an operator or truth value, lost negation, and number raised by one."""
    code = masked(path, text)
    return [
        Mutation(function, site.start(), old, SWAPS[old] if old in SWAPS else str(int(old) + 1))
        for function in functions(path, text)
        for site in re.compile(SITES).finditer(code, function.code, function.end)
        if (old := site[0]) in SWAPS or old.isdecimal()
    ]


def without_body(path: str, text: str, function: Function) -> str:
    """Leaves the function's header and docstring, and a statement that fails."""
    lines = text[function.code : function.end].splitlines(keepends=True)
    first = next(line for line in lines if line.strip())
    indent = first[: -len(first.lstrip())]
    stub = {
        "python": "raise NotImplementedError\n",
        "javascript": f"throw new Error('not implemented');\n{lines[-1]}",
        "c": f"__builtin_abort(); /* not implemented */\n{lines[-1]}",
    }[language(path)]
    return text[: function.code] + indent + stub + text[function.end :]
