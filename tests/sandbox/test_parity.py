"""What works in the owner's terminal works in a check, or the receipt names the cure."""

import os
import shutil
import stat
import subprocess

import pytest

from support.model import calls, says
from support.shell import Master

SECRET = "made-up-pa55word"


def put(file, text, mode=0o644):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)
    file.chmod(mode)
    return file


def program(file, line="true"):
    return put(file, f"#!/bin/sh\n{line}\n", 0o755)


def terminal(gateway, line, folder=None):
    place = {"env": gateway.env, "cwd": folder or gateway.root}
    done = subprocess.run(["bash", "-ec", line], capture_output=True, text=True, **place)
    assert done.returncode == 0, done.stderr


def check(gateway, model, line, **arguments):
    model.play(then=says("Finished."))
    return gateway.delegate(check=line, **arguments)


def assert_passes(gateway, model, line):
    result = check(gateway, model, f"set -ex; {line}")
    assert result.state == "done" and "warning" not in result.text, result.text


def on_path(gateway, *folders):
    gateway.env["PATH"] = ":".join([*map(str, folders), "/usr/bin:/bin"])


@pytest.fixture
def git(gateway):
    put(gateway.home / ".gitconfig", "[include]\npath = .config/git/me\n")
    put(gateway.home / ".config/git/me", '[user]\nname = J\\"örg\nemail = j@example.org\n')
    return "git init -q; git add -A; git commit -qm first"


def test_programs_run_from_any_folder_on_the_path(gateway, model):
    home = gateway.home
    pnpm, tools = home / ".local/share/pnpm", home / "Meine [Werkzeuge]"
    program(pnpm / "tsc", 'cat "$(dirname "$0")/global/5/tsc.js"')
    put(pnpm / "global/5/tsc.js", "")
    program(tools / "tool")
    put(tools / "diary", "dear diary", 0o755)
    program(home / "opt/kit-1/bin/kit", 'cat "$(dirname "$(readlink -f "$0")")/../lib/data"')
    put(home / "opt/kit-1/lib/data", "")
    (home / "opt/kit").symlink_to("kit-1")
    program(home / "src/own/target/own")
    put(home / "src/own/target/notes", "")
    links = home / ".local/bin"
    links.mkdir()
    (links / "kit").symlink_to("../../opt/kit/bin/kit")
    (links / "own").symlink_to(home / "src/own/target/own")
    (links / "diary").symlink_to(tools / "diary")
    (tools / "again").symlink_to(home / "src/own/target/own")
    on_path(gateway, pnpm, f"{tools}/", links)
    unseen = f"test ! -e '{tools}/diary'; test ! -e ~/src/own/target/notes"
    assert_passes(gateway, model, f"tsc; tool; kit; own; again; {unseen}")


def test_a_tool_of_pipx_finds_its_python(gateway, model):
    python = gateway.home / "python/bin/python"
    shutil.copy("/bin/sh", program(python))
    environment = gateway.home / ".local/share/pipx/venvs/tool"
    put(environment / "pyvenv.cfg", f"home = {python.parent}\n")
    tool = put(environment / "bin/tool", f"#!{environment}/bin/python\n", 0o755)
    (environment / "bin/python").symlink_to(python)
    (gateway.home / ".local/bin").mkdir()
    (gateway.home / ".local/bin/tool").symlink_to(tool)
    on_path(gateway, gateway.home / ".local/bin")
    assert_passes(gateway, model, "tool")


def test_settings_are_shown_less_what_is_private(gateway, model):
    config = gateway.folder / "elsewhere"
    gateway.env["XDG_CACHE_HOME"] = str(config)
    gateway.env["UV_INDEX_URL"] = f"https://me:{SECRET}@mirror.example/simple"
    put(config / "pypoetry/virtualenvs/app/file", "")
    files = {
        ".cargo/config.toml": f'[source.crates-io] # {SECRET}\nreplace-with = "m"\n'
        f'[registries.m]\ntoken = """\nx = {SECRET}\n"""\nindex = "sparse+https://m.example/"\n'
        f'[build]\nrustflags = [\n  "-Dwarnings",\n]\n[env]\nDB = "{SECRET}"\n',
        ".npmrc": f"\ufeffregistry=https://me:{SECRET}@m.example/\r\n//m.example/:_authToken={SECRET}\r\n",
        ".config/go/env": f"GOMODCACHE={gateway.home}/modules\nGOAUTH={SECRET}\n",
        ".m2/settings.xml": f"<settings><servers><server><password>{SECRET}</password></server>"
        "</servers><!-- <localRepository>/no</localRepository> --><mirrors><mirror><id>m</id>"
        "</mirror></mirrors><localRepository>${user.home}/jars</localRepository></settings>",
        "modules/file": "",
        "jars/file": "",
    }
    for name, text in files.items():
        put(gateway.home / name, text)
    line = f"cd; ls modules/file jars/file {config}/*/*/app/file && env && cat {' '.join(files)}"
    result = Master(gateway).shell(line + " | rev")
    assert result.state == "done", result.text
    shown = "\n".join(line[::-1] for line in result.text.splitlines())
    assert SECRET not in shown and SECRET not in result.text and "[masked" not in result.text
    assert '[source.crates-io]\nreplace-with = "m"\n[registries.m]\nindex = "sparse+' in shown
    assert '[build]\nrustflags = [\n  "-Dwarnings",\n]\nregistry=https://m.example/\n' in shown
    assert "<mirror><id>m</id>" in shown


def test_no_address_or_variable_carries_a_password_in(gateway):
    gateway.env["UV_INDEX_URL"] = "https://me:horse@mirror.example/simple"
    gateway.env["npm_config_registry"] = "https://mirror.example/horse7Kq2Zx91/"
    put(
        gateway.home / ".cargo/config.toml",
        '"env".A = "horse"\n[http]\nproxy = "me:horse@proxy.example:3128"\n'
        '[target.arm]\nrunner = "sshpass -p horse ssh box"\nlinker = "cc"\n',
    )
    settings = put(
        gateway.home / "dotfiles/npmrc",
        "@a:registry=https://m.example/horseAbCdEfGh/a/\n@b:registry=https://m.example/?s=horse\n"
        "@c:registry=https://me:horse/1@m.example/\n@d:registry=https://m.example:8/api/npm3-local/\n",
    )
    (gateway.home / ".npmrc").symlink_to(settings)
    shown = Master(gateway).shell("env; cat ~/.cargo/config.toml ~/.npmrc").text
    assert "horse" not in shown and "[masked" not in shown
    for kept in "UV_INDEX_URL=https://mirror.example/simple", 'linker = "cc"', "/api/npm3-local/":
        assert kept in shown


def test_installations_keep_their_secrets(gateway, model):
    home = gateway.home
    names = [
        ".nvm/versions/node/v22/etc/npmrc",
        ".pyenv/versions/3.12/pip.conf",
        ".local/share/pipx/venvs/black/pipx_metadata.json",
        ".local/share/uv/tools/ruff/uv-receipt.toml",
        ".sdkman/candidates/maven/3.9/conf/settings.xml",
        "src/app/lib/.env",
        "src/app/share/tls.key",
        "src/site/settings.py",
        "tools/lib/id_rsa",
        "robin/diary",
    ]
    for name in names:
        put(home / name, f"https://me:{SECRET}@localhost/")
    harmless = put(home / ".local/share/uv/tools/ty/uv-receipt.toml", "[tool]\n")
    put(home / "src/site/pyvenv.cfg", "home = /usr/bin\n")
    put(home / "src/app/lib/app.sh", "")
    (home / ".local/bin").mkdir()
    for name, line in {"app": ". ~/src/app/lib/app.sh", "site": "true"}.items():
        (home / ".local/bin" / name).symlink_to(program(home / f"src/{name}/bin/{name}", line))
    program(home / "tools/tool")
    on_path(gateway, home / ".local/bin", home / "tools", home / "robin")
    assert_passes(
        gateway, model, f'app; site; tool; test -s {harmless}; test -z "$(grep -rl {SECRET} ~)"'
    )


def test_a_link_that_leads_through_a_root_shows_nothing(gateway, model):
    private = program(gateway.home / "private/bin/deploy").parent
    (gateway.root / "planted").symlink_to(private)
    (gateway.home / "second").symlink_to(gateway.root / "planted")
    (gateway.home / "bin").symlink_to("second")
    on_path(gateway, gateway.home / "bin")
    assert_passes(gateway, model, f"test ! -e {private}")


def test_git_has_the_owners_name_and_ignore_list_but_no_other_setting(gateway, model, git):
    terminal(gateway, f"git config --global http.extraHeader {SECRET}; touch a; {git}")
    put(gateway.home / ".config/git/ignore", "*.swp\n")
    gateway.put("a.swp", "")
    commit = f"cd $(mktemp -d); touch a; {git}; git log | grep -F 'J\"örg <j@example.org>'"
    own = "git config --global user.name Other; test $(git config user.name) = Other"
    clean = 'test -z "$(git status --porcelain)$(git config http.extraHeader)"'
    assert_passes(gateway, model, f"{clean}; {commit}; {own}")


@pytest.mark.parametrize("kind", ["overlay", "copy"])
@pytest.mark.parametrize("making", ["worktree add ../work", "submodule"])
def test_git_works_where_the_repository_lies_outside(gateway, model, git, kind, making):
    main = put(gateway.folder / "main/a.txt", "a\n").parent
    put(main / ".env.test", "A=1\n")
    terminal(gateway, git, main)
    if making == "submodule":
        line = "git init -q; git -c protocol.file.allow=always submodule add ../main sub"
        terminal(gateway, f"mkdir ../outer; cd ../outer; {line}")
        gateway.root = gateway.folder / "outer/sub"
    else:
        terminal(gateway, f"git {making}", main)
    gateway.configure(roots=[str(gateway.root)], sandbox={"workspace": kind})
    terminal(
        gateway,
        f"git config remote.origin.url https://me:{SECRET}@git.example/a; "
        f"git config sendemail.smtpPass {SECRET}; git config http.extraHeader {SECRET}; "
        f"echo {SECRET} > $(git rev-parse --git-common-dir)/hooks/deploy",
    )
    line = "git diff --check; git diff --quiet; git log --oneline | grep first; "
    line += "test $(git remote get-url origin) = https://git.example/a; "
    line += f'test -z "$(grep -rl {SECRET} $(git rev-parse --git-common-dir))"'
    assert_passes(gateway, model, f"{line}; git tag new && exit 1; test ! -e {main}/a.txt")


def test_a_pointer_that_the_repository_does_not_return_opens_nothing(gateway, model, git):
    main = put(gateway.folder / "main/a.txt", "a\n").parent
    terminal(gateway, f"{git}; git worktree add ../other", main)
    for target in ".git", ".git/worktrees/other":
        gateway.put(".git", f"gitdir: {main}/{target}\n")
        assert_passes(gateway, model, f"test ! -e {main}/{target}")


@pytest.mark.parametrize("kind", ["overlay", "copy"])
def test_a_tracked_closed_file_is_no_change_to_git(gateway, model, git, kind):
    for name in ".env.test", "app/.env.local", ".env.test-notes/a", "code":
        gateway.put(name, "A=1\n")
    terminal(gateway, git)
    index = (gateway.root / ".git/index").read_bytes()
    gateway.configure(sandbox={"workspace": kind})
    clean = 'git diff --quiet; git diff --quiet HEAD; test -z "$(git status --porcelain)"'
    changed = 'echo >> code; test "$(git diff --name-only)" = code'
    assert_passes(gateway, model, f"{clean}; {changed}; test ! -s .env.test")
    assert Master(gateway).shell("git diff --quiet").state == "done"
    assert (gateway.root / ".git/index").read_bytes() == index
    assert len(list(gateway.state.glob("sandbox/cache/*"))) <= 2


def missing_data(gateway):
    folder = put(gateway.home / "Test Daten/a.csv", "").parent
    gateway.put("test.py", f"open('{folder}/a.csv')")
    return "/usr/bin/python3 test.py", folder / "a.csv"


def missing_link_target(gateway):
    file = put(gateway.folder / "shared/a.csv", "")
    (gateway.root / "data").symlink_to(file)
    return "cat data", file


def missing_interpreter(gateway):
    shell = gateway.home / "lang/bin/shell"
    shutil.copy("/bin/sh", put(shell, ""))
    put(gateway.root / "run", f"#!{shell}\n", 0o755)
    return "./run", gateway.home / "lang"


def missing_repository(gateway):
    terminal(gateway, "git init -q --separate-git-dir ../store")
    return "git diff --check", gateway.folder / "store"


@pytest.mark.parametrize(
    "prepare", [missing_data, missing_link_target, missing_interpreter, missing_repository]
)
def test_the_cure_is_named_before_the_model_is_asked(gateway, model, prepare):
    line, cure = prepare(gateway)
    terminal(gateway, line)
    result = check(gateway, model, line)
    assert result.state == "failed (cage)" and not model.requests, result.text
    assert f"add '{cure}' to 'sandbox.read_paths'" in result.text
    assert f"add '{cure}'" in Master(gateway).shell(line).text
    gateway.configure(sandbox={"read_paths": [str(cure)]}).stop()
    assert_passes(gateway, model, line)


def test_an_ordinary_failure_is_not_blamed_on_the_cage(gateway, model):
    key = put(gateway.home / ".ssh/id_ed25519", "")
    named = put(gateway.home / "named", "")
    model.play(calls("write", path="made", content="x"), then=says("Made."))
    line = f"echo {named}; cat /no/such/file {key} /usr/bin/absent; no-such-program; cat made"
    result = gateway.delegate(check=line)
    assert result.state == "done" and "warning" not in result.text, result.text


@pytest.mark.parametrize(
    "complaint",
    [
        "GET /opt: no such file",
        "GET /var/lib 404 Not Found",
        "warning: cannot open {home}/named",
        "dial unix {home}/s: no such file",
    ],
)
def test_a_complaint_that_no_grant_would_cure_ends_no_job(gateway, model, complaint):
    put(gateway.home / "named", "")
    os.mknod(gateway.home / "s", stat.S_IFSOCK)
    model.play(calls("write", path="made", content="x"), then=says("Made."))
    result = gateway.delegate(check=f"echo {complaint.format(home=gateway.home)} >&2; cat made")
    assert result.state == "done" and "read_paths" not in result.text, result.text


@pytest.mark.parametrize("line", ["grep -q A .env.test", "/usr/bin/python3 -m load"])
def test_a_closed_file_that_a_check_may_need_is_named(gateway, model, git, line):
    gateway.put(".env.test", "A=1\n")
    gateway.put("load.py", "assert open('.env' + '.test').read()\n")
    terminal(gateway, git)
    model.play(calls("write", path="made", content="x"), then=says("Made."))
    text = gateway.delegate(check=line, attempts=1).text
    assert "'.env.test'" in text and "'files.readable'" in text, text


def test_a_check_whose_program_is_not_installed_costs_no_token(gateway, model):
    result = check(gateway, model, "true && no-such-tester -q")
    assert result.state == "failed (cage)" and not model.requests, result.text
    assert "no folder of PATH has 'no-such-tester'" in result.text


def test_a_script_that_calls_a_missing_program_may_be_mended(gateway, model):
    gateway.put("run.sh", "ehco yes\n")
    model.play(says("```sh\necho yes\n```"))
    assert gateway.delegate(edit=["run.sh"], check="bash -c '. ./run.sh'").state == "done"


def test_the_history_shows_no_line_of_a_closed_file(gateway):
    gateway.configure(files={"readable": ["open.key"]})
    for name in (".env", "deploy/.env.production", ".aws/config", "state/a.tfstate"):
        gateway.put(name, f"PASSWORD={SECRET}\n")
    for name in (".env.example", "open.key", "a.txt"):
        gateway.put(name, f"shown in {name}\n")
    commit = "git -c user.name=a -c user.email=a@example.com commit -qm"
    terminal(gateway, f"git init -q; git add .; {commit} one; git rm -q .env; {commit} two")
    line = "git log -p; git show; git diff HEAD~; git grep PASSWORD HEAD~"
    shown = Master(gateway).shell(line, wait_seconds=50)
    assert shown.state == "done" and SECRET not in shown.text, shown.text
    assert all(f"+shown in {name}" in shown.text for name in (".env.example", "open.key", "a.txt"))
