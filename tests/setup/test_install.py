"""What `make install` and the .deb put in place, used from outside the checkout."""

import json
import re
import subprocess

import pytest

import support.gateway
from support.gateway import BUILD, PROJECT
from support.model import calls, says


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed here")
    # Naming the one component spares the manifest of a real installation.
    run("cmake", "--install", BUILD, "--prefix", folder, "--component", "Unspecified")
    return folder


@pytest.fixture
def delegate(gateway, model, monkeypatch):
    def with_program(program):
        monkeypatch.setattr(support.gateway, "BINARY", program)
        model.play(calls("write", path="note.txt", content="hello\n"), says("Written."))
        receipt = gateway.delegate("write the note", check="grep hello note.txt").text
        assert re.match(r"job \w+: done\ncheck: .* passes now", receipt)
        assert gateway.process.args[0] == program

    return with_program


def test_the_installed_program_runs_a_delegation(prefix, delegate):
    delegate(prefix / "bin/geselle")


def test_the_package(gateway, delegate):
    settings = BUILD / "CPackConfig.cmake"
    run("cpack", "--config", settings, "-B", gateway.folder, cwd=gateway.folder, umask=0o002)
    [package] = gateway.folder.glob("geselle_*.deb")
    version = run("dpkg-deb", "--field", package, "Version")
    assert gateway.cli("--version").stdout == f"geselle {version}"
    assert re.search(r"bubblewrap.*libmicrohttpd", run("dpkg-deb", "--field", package, "Depends"))
    listing = run("dpkg-deb", "--contents", package).splitlines()
    assert all(re.match(r"[d-]rw.r-.r-. root/root .* \./usr/", line) for line in listing), listing
    run("dpkg-deb", "--extract", package, gateway.folder)
    usr = gateway.folder / "usr"
    assert '"/usr/bin/geselle" serve' in (usr / "lib/systemd/user/geselle.service").read_text()
    assert (usr / "share/zsh/vendor-completions/_geselle").exists()
    delegate(usr / "bin/geselle")


def test_manual_examples_schema_and_unit(prefix, gateway):
    for file in [*PROJECT.glob("docs/**/*.md"), *PROJECT.glob("examples/**/*.json")]:
        assert (prefix / "share/doc/geselle" / file.relative_to(PROJECT)).exists()
    schema = json.loads((prefix / "share/geselle/config.schema.json").read_text())
    assert "backends" in schema["properties"]
    unit = prefix / "share/systemd/user/geselle.service"
    env = gateway.env | {"XDG_RUNTIME_DIR": str(gateway.folder)}
    run("systemd-analyze", "--user", "--man=no", "verify", unit, env=env)


def test_the_man_page_has_every_command_and_option(prefix, gateway):
    page = prefix / "share/man/man1/geselle.1.gz"
    done = subprocess.run(
        ["man", "--warnings", "-l", page], env=gateway.env, capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, "")
    commands = re.findall(r"^  (\w+)", gateway.cli("--help").stdout, re.MULTILINE)
    assert {"connect", "ask", "login"} <= set(commands)
    for command in commands:
        section = re.search(rf"^   geselle {command}\b.*?(?=^ {{0,3}}\S)", done.stdout, re.M | re.S)
        options = set(re.findall(r"--[\w-]+", gateway.cli(command, "--help").stdout))
        assert all(option in section[0] for option in options - {"--help", "--config"}), command


def bash(prefix, line):
    script = """source "$1"; COMP_WORDS=("${@:2}"); COMP_CWORD=$(($# - 2))
                _geselle; printf '%s\\n' "${COMPREPLY[@]}" """
    file = prefix / "share/bash-completion/completions/geselle"
    return ["bash", "-c", script, "bash", file, *line.split(" ")]


def fish(prefix, line):
    file = prefix / "share/fish/vendor_completions.d/geselle.fish"
    return ["fish", "--no-config", "-c", "source $argv[1]; complete -C $argv[2]", file, line]


def zsh(prefix, line):
    """Completion needs a terminal: types the line and a tab, and has the result printed."""
    script = """zmodload zsh/zpty; zpty shell zsh -fi
                zpty -w shell "fpath=(${(q)1} \\$fpath); autoload compinit; compinit -uD"
                zpty -w shell 'geselle() { print -r -- "<$@[-1]"">" }'
                zpty -w shell "$2"$'\\t'
                zpty -r shell seen '*<[^$]##>*'; seen=${seen##*<}; print -r -- ${seen%%>*}"""
    folder = prefix / "share/zsh/site-functions"
    return ["zsh", "-f", "-o", "extendedglob", "-c", script, "zsh", folder, line]


@pytest.mark.parametrize("shell", [bash, fish, zsh])
def test_completions(prefix, gateway, shell):
    gateway.put("mine.json", "")
    for line, expected in [
        ("geselle doc", "doctor"),
        ("geselle as", "ask"),
        ("geselle ask --output", "--output-of"),
        ("geselle logi", "login"),
        ("geselle login --no-b", "--no-browser"),
        ("geselle connect her", "hermes"),
        ("geselle connect pi --wr", "--write"),
        ("geselle service unin", "uninstall"),
        ("geselle jobs prio", "prioritize"),
        ("geselle message inb", "inbox"),
        ("geselle serve --config mi", "mine.json"),
    ]:
        offered = run(*shell(prefix, line), env=gateway.env, cwd=gateway.root, timeout=60)
        assert [row.split("\t")[0] for row in offered.splitlines()] == [expected]
