"""What the file tools may reach, and what they keep of secrets."""

import os
import threading

KEY = "ghp_" + "a1B2" * 9
OTHER_KEY = "ghp_" + "z9Y8" * 9
PEM_LINE = "MIIEvQIBADANBgkq" * 4


def assert_closed(gateway, path, reason):
    assert reason in gateway.refused("cat", path=path), path
    assert reason in gateway.refused("ls", path=path)
    assert reason in gateway.refused("grep", pattern="x", path=path)
    assert reason in gateway.refused("filesystem_info", path=path)
    assert reason in gateway.refused("write", path=path, content="x", overwrite=True)
    assert reason in gateway.refused("edit", path=path, old="private", new="x")


def assert_read_only(gateway, path):
    assert "read-only" in gateway.refused("write", path=path, content="x", overwrite=True), path
    assert "read-only" in gateway.refused("edit", path=path, old="kept", new="x")


def put_outside(gateway, path, text="private"):
    file = gateway.folder / path
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)
    return file


def test_nothing_outside_is_reached(gateway):
    outside = put_outside(gateway, "work2/note")
    links = {"far": outside, "up": "../work2", "dangling": "../work2/new", "loop": "loop"}
    for name, target in links.items():
        (gateway.root / name).symlink_to(target)
    for path in [str(outside), "../work2/note", "no/../../work2/note", "up/../work2/note", "~"]:
        assert_closed(gateway, path, "outside the roots")
    for path in ["far", "up/note", "up/absent", "dangling"]:
        assert_closed(gateway, path, "outside the roots")
    assert "work2" not in gateway.refused("cat", path="far")
    assert_closed(gateway, "loop", "loops")
    assert gateway.ok("grep", pattern="private").startswith("no matches")
    assert (os.listdir(outside.parent), outside.read_text()) == (["note"], "private")


def test_inner_links_work(gateway):
    file = gateway.put("real/note", "one")
    links = {"near": "real/note", "absolute": file, "folder": "real", "later": "real/new"}
    for name, target in links.items():
        (gateway.root / name).symlink_to(target)
    (gateway.folder / "alias").symlink_to("work")
    for path in ["near", "absolute", "folder/note", "../work/./real//note", "../alias/near"]:
        assert gateway.ok("cat", path=path) == "one"
    gateway.ok("edit", path="absolute", old="one", new="two")
    assert gateway.ok("write", path="later", content="x") == "created real/new (1 line)"
    assert file.read_text() == "two" and (gateway.root / "absolute").is_symlink()


def test_a_folder_swapped_for_a_link_never_leads_outside(gateway):
    outside = put_outside(gateway, "outside/note")
    gateway.put("real/note", "public")
    (gateway.root / "link").symlink_to(outside.parent)
    done = threading.Event()

    def swap():
        while not done.is_set():
            for name in ("real", "link"):
                os.rename(gateway.root / name, gateway.root / "spot")
                done.wait(0.0002)
                os.rename(gateway.root / "spot", gateway.root / name)

    gateway.start()
    swapper = threading.Thread(target=swap)
    swapper.start()
    try:
        texts = set()
        while len(texts) < 2 or "public" not in texts:
            for _ in range(50):
                texts.add(gateway.call("cat", path="spot/note").text)
                gateway.call("edit", path="spot/note", old="private", new="changed")
    finally:
        done.set()
        swapper.join()
    assert "private" not in texts and outside.read_text() == "private"


def test_hard_links_and_pipes(gateway):
    outside = put_outside(gateway, "outside/note")
    outside.chmod(0o644)
    (gateway.root / "node_modules").mkdir()
    for name in ("hard", "node_modules/packaged"):
        os.link(outside, gateway.root / name)
        assert "hard link" in gateway.refused("edit", path=name, old="private", new="x")
    os.mkfifo(gateway.root / "pipe")
    assert "hard link" in gateway.refused("cat", path="hard")
    assert "hard:" not in gateway.ok("grep", pattern="private")
    assert gateway.ok("cat", path="node_modules/packaged") == "private"
    assert "pipe" in gateway.refused("cat", path="pipe")
    assert "pipe" in gateway.refused("write", path="pipe", content="x", overwrite=True)


def test_roots(gateway):
    library = put_outside(gateway, "library/f", "kept").parent
    gateway.put("vendor/f", "kept")
    gateway.configure(read_roots=[str(library), str(gateway.root / "vendor")])
    for path in (f"{library}/f", "vendor/f"):
        assert gateway.ok("cat", path=path) == "kept"
        assert_read_only(gateway, path)
    gateway.ok("write", path="vendor2/f", content="x")
    assert f"root: {library} (read-only)" in gateway.ok("filesystem_info")


def test_the_project_is_never_guessed(gateway):
    other = put_outside(gateway, "other/f", "text").parent
    gateway.configure(roots=[str(gateway.root), str(other)])
    assert f"{gateway.root}, {other}" in gateway.refused("cat", path="f")
    assert gateway.ok("cat", path=f"{other}/f") == "text"


def test_without_roots_tools_say_how_to_grant_one(gateway):
    gateway.configure(roots=[])
    assert_closed(gateway, "f", "--root DIR")
    assert_closed(gateway, str(gateway.root), "--root DIR")
    assert "--root DIR" in gateway.refused("filesystem_info")


def test_a_wide_root_leaves_private_places_closed(gateway):
    real_state = gateway.folder / "real-state"
    real_state.mkdir(0o700)
    gateway.state.symlink_to(real_state)
    put_outside(gateway, "home/.config/app/src/f")
    gateway.configure(roots=[str(gateway.folder), str(gateway.home / ".config/app")])
    for path in ["~/.ssh/config", "~/.kube/config", str(gateway.config_file), f"{real_state}/f"]:
        assert_closed(gateway, path, "is closed")
    for path in ["~/.bashrc", "~/.config/autostart/a.desktop", "~/.local/bin/ls"]:
        assert_read_only(gateway, path)
    gateway.ok("write", path="~/notes", content="x")
    gateway.ok("write", path="~/.config/app/src/g", content="x")


def test_key_and_env_files(gateway):
    gateway.configure(files={"readable": ["test.pem"]})
    closed = [".env", "a/.ENV.local", "prod.env", "tls/server.key", "id_ed25519", "x.pem"]
    readable = [".env.example", "env.py", "id_ed25519.pub", "keys.py", "test.pem"]
    for name in closed + readable:
        gateway.put(name, "private")
    (gateway.root / "notes").symlink_to(".env")
    for name in [*closed, "notes"]:
        assert_closed(gateway, name, "may hold secrets")
    found = [line.split(":")[0] for line in gateway.ok("grep", pattern="private").splitlines()]
    assert found == readable


def test_a_copy_of_a_closed_file_is_closed(gateway):
    copies = [".env~", "#.env#", ".env copy", "prod.env.bak", ".prod.env.swp", "tls.key.orig"]
    copies += ["tls.key.2026-01-31", "tls.pem.~1~", "a.p12.1", ".netrc_old", "tls.key (2)"]
    copies += ["terraform.tfstate.backup", ".envrc.local", ".my.cnf~", ".kube/config"]
    for name in [*copies, "id_rsa_work", "id_rsa.txt", "id_ed25519~", ".env.local.php"]:
        gateway.put(name, "private")
        assert "may hold secrets" in gateway.refused("cat", path=name), name
    sources = [".env.d.ts", "id_rsa_parser.py", "id_ed25519_test.go", "id_rsa.md"]
    for name in [*sources, "main.c~", "notes.bak", "latency.p85", ".env310/x", "2026", "~1"]:
        gateway.put(name, "public")
        assert gateway.ok("cat", path=name) == "public"
    said = gateway.ok("shell", endpoint="operator", command="grep -rsh . . || true")
    assert "private" not in said and said.count("public") == 10
    gateway.configure(files={"readable": ["*.key", ".env~"]})
    assert gateway.ok("cat", path="tls.key.orig") == gateway.ok("cat", path=".env~") == "private"


def test_the_log_ins_of_a_projects_tools_are_closed(gateway):
    closed = [".envrc", "auth.json", "wp/Auth.json", ".docker/config.json", ".git/credentials"]
    for name in closed:
        gateway.put(name, "private")
        assert "may hold secrets" in gateway.refused("cat", path=name), name
    others = ["locales/de/auth.json", ".docker/Dockerfile", "config.json", "src/credentials"]
    for name in others:
        gateway.put(name, "public")
        assert gateway.ok("cat", path=name) == "public"
    gateway.call("move", source=".docker", destination="docker")
    for command in "mv .docker d; mv wp locales/wp", "grep -rsh . .":
        said = gateway.ok("shell", endpoint="operator", command=f"{command} || true")
    assert "private" not in said and said.count("public") == len(others)
    assert all((gateway.root / name).exists() for name in closed)
    gateway.configure(files={"readable": ["auth.json", ".envrc"]})
    assert gateway.ok("cat", path="auth.json") == gateway.ok("cat", path=".envrc") == "private"
    assert_read_only(gateway, ".envrc")


def test_credentials_in_the_settings_of_tools_are_masked(gateway):
    npmrc = gateway.put(".npmrc", "fund=true\r\n//npm.example/:_authToken=opensesame\r\n")
    gateway.put(".git/config", '[remote "o"]\n\turl = https://me:opensesame@git.example/a\n')
    gateway.put(".yarnrc", '"//npm.example/:_authToken" "opensesame"\n')
    gateway.put(".bundle/config", 'BUNDLE_GEMS__EXAMPLE: "me:opensesame" # example\n')
    for path in [".npmrc", ".git/config", ".yarnrc", ".bundle/config"]:
        texts = [
            gateway.ok("cat", path=path),
            gateway.ok("grep", pattern="example", path=path),
            gateway.ok("shell", endpoint="operator", command=f"cat {path}"),
        ]
        assert all("[masked:key]" in text and "sesame" not in text for text in texts)
        assert gateway.ok("grep", pattern="opens", path=path).startswith("no matches")
    assert "unmask" in gateway.refused("edit", path=".npmrc", old="_authToken", new="x")
    gateway.ok("edit", path=".npmrc", old="true", new="false")
    assert npmrc.read_bytes() == b"fund=false\r\n//npm.example/:_authToken=opensesame\r\n"


def test_what_runs_code_is_read_only_and_cannot_be_made(gateway):
    gateway.configure(files={"protected": ["*.lock"]})
    present = [".git/config", "sub/.git", ".vscode/tasks.json", "Cargo.lock"]
    absent = [".git/hooks/pre-commit", ".GIT/config", "new/.git", ".mcp.json", "a/.claude/x.json"]
    absent += ["opencode.jsonc", ".direnv", ".husky/pre-push", ".gitmodules", ".zshrc", ".git./x"]
    for name in present:
        gateway.put(name, "kept")
        assert gateway.ok("cat", path=name) == "kept"
    for name in present + absent:
        assert_read_only(gateway, name)
    assert sorted(os.listdir(gateway.root)) == [".git", ".vscode", "Cargo.lock", "sub"]
    for name in [".gitignore", ".github/README", "git/config", "claude.py"]:
        gateway.ok("write", path=name, content="x")


def test_what_a_protected_name_stands_for_is_read_only(gateway):
    gateway.put(".git", "gitdir: store\n")
    for name in ["store/config", "agent/settings.json", "bare/HEAD", "bare/objects/f", "x/refs/f"]:
        gateway.put(name, "kept")
    (gateway.root / ".claude").symlink_to("agent")
    for name in ["store/config", ".claude/settings.json", "agent/settings.json", "bare/refs/f"]:
        assert_read_only(gateway, name)
    gateway.ok("write", path="x/HEAD", content="x")


def test_hooks_are_read_only_wherever_they_are_kept(gateway):
    gateway.put(".git/config", "[core]\n\thooksPath = tools/hooks\n")
    (gateway.root / ".git/hooks").mkdir()
    (gateway.root / ".git/hooks/pre-commit").symlink_to("../../scripts/check")
    for name in ["tools/hooks/pre-push", "scripts/check"]:
        assert_read_only(gateway, name)
    for name in ["tools/other", "scripts/other"]:
        gateway.ok("write", path=name, content="x")


def test_a_project_may_lie_in_an_agents_folder(gateway):
    project = gateway.put(".claude/worktrees/one/f", "").parent
    gateway.configure(roots=[str(project)])
    gateway.ok("write", path="g", content="x")
    assert_read_only(gateway, ".claude/settings.json")


def test_no_cut_shows_a_part_of_a_secret(gateway):
    gateway.configure(limits={"output_bytes": 1000}).set_secrets(DB="correct-horse-battery")
    border = "-----{} PRIVATE KEY-----\n"
    gateway.put("pem", border.format("BEGIN") + f"{PEM_LINE}\n" * 5 + border.format("END"))
    gateway.put("zlong", border.format("BEGIN") + f"{PEM_LINE}\n" * 4000 + border.format("END"))
    gateway.put("ztail", "hay\n" * 30500 + f"{PEM_LINE}\n" * 25 + border.format("END"))
    assert gateway.ok("grep", pattern="MIIE").startswith("no matches")
    gateway.put("wide", f"{'x' * 985} {KEY} {'y' * 900} correct-horse-battery {'z' * 900}")
    shown = [gateway.ok("cat", path="pem", offset=3, limit=2), gateway.ok("cat", path="wide")]
    shown += [gateway.ok("cat", path="wide", column=n) for n in (990, 1000, 1905, 1930)]
    shown += [gateway.ok("grep", pattern=pattern) for pattern in (".", "yyy", "zzz", "masked")]
    assert shown[0].startswith("[masked:key]\n[masked:key]\n")
    for part in ["MIIE", "ghp_", "a1B2", "correct", "battery"]:
        assert part not in "".join(shown)


def test_grep_and_edit_answer_alike_whatever_a_mask_hides(gateway):
    def answers(key):
        gateway.put("f", f"token = {key}\n")
        patterns = ["ghp_a", "a1B2", "= (?!ghp_a)", r"= \w{4}a", "key", r"= \[m", "^token.{30}"]
        texts = [gateway.call("grep", pattern=pattern).text for pattern in patterns]
        olds = ["ghp_a", "a1B2a1B2", "token = ghp_a", "  token = " + KEY]
        return texts + [gateway.call("edit", path="f", old=old, new="x").text for old in olds]

    assert answers(KEY) == answers(OTHER_KEY)
    assert gateway.ok("grep", pattern="token") == "f:1:token = [masked:key]\n"


def test_a_file_with_masks_can_be_edited_but_not_replaced(gateway):
    content = f"a = {KEY}\r\nb = {OTHER_KEY}\r\nport = 1\r\n"
    file = gateway.put("f", content)
    shown = gateway.ok("cat", path="f")
    assert "with edit" in gateway.refused("write", path="f", content=shown, overwrite=True)
    assert "with edit" in gateway.refused("write", path="f", content=content, overwrite=True)
    assert "stands for a secret" in gateway.refused("write", path="copy", content=shown)
    for old, new, message in [
        ("port = 1", "port = [masked:key]", "stands for a secret"),
        ("a = [masked:key]\nb = [masked:key]", "c = [masked:key]", "stands for a secret"),
        ("a = [masked:key]\nb = [masked:key]", "b = [masked:key]\na = [masked:key]", "stands for"),
        ("a = [mas", "a = ", "cuts through"),
        ("a = ", "a = x", "unmask"),
    ]:
        assert message in gateway.refused("edit", path="f", old=old, new=new)
    assert file.read_bytes() == content.encode()

    gateway.ok("edit", path="f", old=shown, new="# top\n" + shown.replace("1", "2"))
    gateway.ok("edit", path="f", old="b = [masked:key]", new='c = "[masked:key]"')
    gateway.ok("edit", path="f", old="a = [masked:key]", new="a = getenv()")
    assert (
        file.read_bytes() == f'# top\r\na = getenv()\r\nc = "{OTHER_KEY}"\r\nport = 2\r\n'.encode()
    )


def test_a_file_that_speaks_of_masks_stays_writable(gateway):
    file = gateway.put("f", "shown as [masked:NAME]\n")
    gateway.ok("write", path="f", content="it is [masked:NAME]\n", overwrite=True)
    assert file.read_text() == "it is [masked:NAME]\n"
