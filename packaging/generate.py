"""Installs the files that follow from the program, so that none can drift from it.

The man page and the completions come from --help, the JSON Schema from `config schema`.
Usage: generate.py PROGRAM DESTDIR PREFIX. Prints the path of each file as it will be installed.
"""

import gzip
import os
import re
import shlex
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).parent
OPTION = re.compile(r"^  (?:-(\w), )?--([\w-]+)(?:=(\S+))?\s+(.+)$", re.MULTILINE)
PATHS = ("FILE", "PATH", "DIR")


@dataclass
class Option:
    letter: str
    name: str
    value: str
    doc: str

    @property
    def flags(self) -> list[str]:
        return [f"-{self.letter}"] * bool(self.letter) + [f"--{self.name}"]


@dataclass
class Command:
    name: str
    doc: str
    usage: str
    summary: str
    options: list[Option]

    @property
    def words(self) -> list[str]:
        """The actions: the usage's literal words or, if it says VERB, those of the summary.

        There a verb begins an indented line, or is one of a list after a colon.
        """
        text = self.usage
        if "VERB" in text:
            text = " ".join(re.findall(r"^  [a-z]+|: [a-z, ]+\.$", self.summary, re.MULTILINE))
        return list(dict.fromkeys(re.findall(r"(?<![\w-])[a-z][a-z-]*\b", text)))


def ask(program: str, *arguments: str) -> str:
    return subprocess.check_output([program, *arguments], env={"LC_ALL": "C"}, encoding="utf-8")


def read_commands(program: str) -> list[Command]:
    commands = []
    for name, doc in re.findall(r"^  (\w+) +(.+)$", ask(program, "--help"), re.MULTILINE):
        text = ask(program, name, "--help")
        head = rf"geselle {name} \[OPTION\S*\] ?([^\n]*)\n+(.*?)\n*Help Options:"
        [(usage, summary)] = re.findall(head, text, re.DOTALL)
        options = [Option(*parts) for parts in OPTION.findall(text) if parts[1] != "help"]
        commands.append(Command(name, doc, usage, summary, options))
    return commands


def fill(template: str, **values: str) -> str:
    return re.sub(r"@(\w+)@", lambda match: values[match[1]], (HERE / template).read_text())


def roff(text: str) -> str:
    return r"\&" + text.replace("\\", r"\e").replace("-", r"\-").replace("'", r"\(aq")


def man_section(command: Command) -> str:
    lines = [f".SS {roff(f'geselle {command.name} {command.usage}')}", roff(command.doc) + "."]
    if command.summary:
        lines += [".PP", ".nf", *map(roff, command.summary.splitlines()), ".fi"]
    for option in command.options:
        if option.name != "config":
            flags = ", ".join(rf"\fB{roff(flag)}\fR" for flag in option.flags)
            lines += [".TP", rf"{flags} \fI{roff(option.value)}\fR", roff(option.doc) + "."]
    return "\n".join(lines)


def bash_case(command: Command) -> str:
    def flags(options: list[Option]) -> str:
        return " ".join(flag for option in options for flag in option.flags)

    paths = flags([option for option in command.options if option.value in PATHS])
    valued = flags([option for option in command.options if option.value])
    return (
        f"\t{command.name}) actions='{' '.join(command.words)}' flags='{flags(command.options)}' "
        f"valued='{valued}' paths='{paths}' ;;"
    )


def zsh_case(command: Command) -> str:
    specs = []
    for option in command.options:
        doc = re.sub(r"([][\\:])", r"\\\1", option.doc)
        action = {"DIR": "_files -/"}.get(option.value, "_files" if option.value in PATHS else " ")
        value = f":{option.value.replace(':', ' ')}:{action}" if option.value else ""
        specs += [f"*{flag}[{doc}]{value}" for flag in option.flags]
    if command.words:
        specs.append(f"*:argument:({' '.join(command.words)})")
    return f"\t{command.name}) _arguments {shlex.join(specs)} ;;"


def fish_lines(command: Command) -> list[str]:
    def quoted(text: str) -> str:
        return "'" + re.sub(r"(['\\])", r"\\\1", text) + "'"

    start = f"complete -c geselle -n '__fish_seen_subcommand_from {command.name}'"
    lines = [
        f"complete -c geselle -n __fish_use_subcommand -a {command.name} -d {quoted(command.doc)}"
    ]
    lines += [f"{start} -a {word}" for word in command.words]
    for option in command.options:
        letter = f" -s {option.letter}" if option.letter else ""
        value = " -r -F" if option.value in PATHS else " -x" if option.value else ""
        lines.append(f"{start}{letter} -l {option.name}{value} -d {quoted(option.doc)}")
    return lines


def generate(program: str, prefix: Path) -> dict[str, bytes]:
    """The content of each file, by its place beneath the prefix."""
    commands = read_commands(program)
    manual = fill(
        "geselle.1.in",
        version=ask(program, "--version").strip(),
        commands="\n".join(map(man_section, commands)),
        prefix=roff(str(prefix)),
    )
    bash = fill(
        "geselle.bash.in",
        commands=" ".join(command.name for command in commands),
        cases="\n".join(map(bash_case, commands)),
    )
    zsh = fill(
        "geselle.zsh.in",
        commands=shlex.join(f"{command.name}:{command.doc}" for command in commands),
        cases="\n".join(map(zsh_case, commands)),
    )
    fish = ["complete -c geselle -f", *(line for c in commands for line in fish_lines(c)), ""]
    start = '"{}" serve'.format(str(prefix / "bin/geselle").replace("%", "%%"))
    # systemd looks in lib/ of the system's prefixes, but in share/ of ~/.local.
    units = "lib" if prefix in (Path("/usr"), Path("/usr/local")) else "share"
    # Debian's zsh has a folder of its own for packages.
    functions = "vendor-completions" if prefix == Path("/usr") else "site-functions"
    texts = {
        "share/bash-completion/completions/geselle": bash,
        f"share/zsh/{functions}/_geselle": zsh,
        "share/fish/vendor_completions.d/geselle.fish": "\n".join(fish),
        "share/geselle/config.schema.json": ask(program, "config", "schema"),
        f"{units}/systemd/user/geselle.service": fill(
            "geselle.service.in", command=start, environment=""
        ),
    }
    files = {place: text.encode() for place, text in texts.items()}
    return files | {"share/man/man1/geselle.1.gz": gzip.compress(manual.encode(), mtime=0)}


def main(program: str, destdir: str, prefix: str) -> None:
    os.umask(0o022)
    root = Path(os.path.abspath(prefix))
    for place, content in generate(program, root).items():
        file = Path(f"{destdir}{root / place}")
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content)
        print(root / place)


if __name__ == "__main__":
    main(*sys.argv[1:])
