"""Package managers install from the owner's cache, and cannot change it."""

import functools
import io
import json
import shutil
import subprocess
import tarfile
import threading
import zipfile
from contextlib import contextmanager
from hashlib import sha256
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from uv import find_uv_bin

from support.model import says

BACKEND = """import zipfile
def build_editable(folder, *_, **__):
    name = "app-1-py3-none-any.whl"
    with zipfile.ZipFile(f"{folder}/{name}", "w") as wheel:
        wheel.writestr("app-1.dist-info/METADATA", "Metadata-Version: 2.1\\nName: app\\nVersion: 1")
        wheel.writestr("app-1.dist-info/WHEEL", "Wheel-Version: 1.0\\nRoot-Is-Purelib: true")
        wheel.writestr("app-1.dist-info/RECORD", "")
    return name
"""


def put(file, content):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(content if isinstance(content, bytes) else content.encode())


class Files(SimpleHTTPRequestHandler):
    def end_headers(self):
        self.send_header("Cache-Control", "public, max-age=300")
        super().end_headers()


@contextmanager
def mirror(gateway):
    """Serves a folder until the owner's cache is filled."""
    folder = gateway.folder / "mirror"
    handler = functools.partial(Files, directory=folder)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield folder, f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def wheel(folder, name, code):
    (folder / name).mkdir(parents=True)
    with zipfile.ZipFile(folder / name / f"{name}-1-py3-none-any.whl", "w") as file:
        file.writestr(f"{name}.py", code)
        file.writestr(
            f"{name}-1.dist-info/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: 1"
        )
        file.writestr(f"{name}-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true")
        file.writestr(f"{name}-1.dist-info/RECORD", "")


def tarball(files):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        for name, text in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(text)
            archive.addfile(entry, io.BytesIO(text.encode()))
    return packed.getvalue()


def terminal(gateway, line):
    done = subprocess.run(line, shell=True, env=gateway.env, cwd=gateway.root, capture_output=True)
    assert done.returncode == 0, done.stderr


def assert_passes(gateway, model, line, cache):
    def look():
        return {file: file.lstat().st_mtime_ns for file in cache.rglob("*")}

    before = look()
    model.play(then=says("Finished."))
    result = gateway.delegate(check=line, wait_seconds=100)
    assert result.state == "done" and "warning" not in result.text, result.text
    assert before and look() == before


@pytest.mark.parametrize("kind", ["overlay", "copy"])
def test_uv(gateway, model, kind):
    (gateway.home / ".local/bin").mkdir(parents=True)
    (gateway.home / ".local/bin/uv").symlink_to(find_uv_bin())
    gateway.env["PATH"] = f"{gateway.home}/.local/bin:/usr/bin:/bin"
    gateway.configure(sandbox={"workspace": kind})
    project = '[build-system]\nrequires = ["backend"]\nbuild-backend = "backend"\n'
    project += '[project]\nname = "app"\nversion = "1"\nrequires-python = ">=3.8"\n'
    gateway.put("pyproject.toml", project)
    gateway.put(".gitignore", ".venv\n")
    with mirror(gateway) as (folder, url):
        wheel(folder, "tiny", "")
        wheel(folder, "backend", BACKEND)
        index = url.replace("//", "//me:made-up-pa55word@")
        put(gateway.home / ".config/uv/uv.toml", f'[[index]]\nurl = "{index}"\ndefault = true\n')
        terminal(gateway, "uv run --with tiny python -c 'import tiny'")
    cache = gateway.home / ".cache/uv"
    assert_passes(gateway, model, "uv run --with tiny python -c 'import tiny'", cache)
    assert_passes(gateway, model, f"uv -V && ! grep -rq pa55word {cache} ~/.config", cache)
    (gateway.root / "uv.lock").unlink()
    gateway.put("Makefile", "test:\n\tuv run --with tiny python -c 'import tiny'\n")
    assert_passes(gateway, model, "make test", cache)
    gateway.put("pyproject.toml", project + 'dependencies = ["tiny"]\n')
    gateway.put("run", "uv run python -c 'import tiny'")
    assert_passes(gateway, model, "sh run", cache)


@contextmanager
def registry(gateway):
    """Serves the package `tiny`, which the project depends on."""
    about = {"name": "tiny", "version": "1.0.0", "bin": {"tiny": "tiny.js"}}
    files = {"package/package.json": json.dumps(about), "package/tiny.js": "#!/usr/bin/env node\n"}
    with mirror(gateway) as (folder, url):
        put(folder / "tiny.tgz", tarball(files))
        versions = {"1.0.0": about | {"dist": {"tarball": f"{url}/tiny.tgz"}}}
        listing = {"name": "tiny", "dist-tags": {"latest": "1.0.0"}, "versions": versions}
        put(folder / "tiny", json.dumps(listing))
        put(gateway.home / ".npmrc", f"registry={url}/\n{url[5:]}/:_authToken=made-up-value\n")
        gateway.put("package.json", '{"dependencies": {"tiny": "1"}}')
        yield


def test_npm(gateway, model):
    with registry(gateway):
        terminal(gateway, "npm install --no-audit --no-update-notifier && cd .. && npx -y tiny")
    line = "npm ci --no-audit && npx tiny && cd /tmp && npx -y tiny"
    terminal(gateway, f"export npm_config_offline=true; ({line}) && rm -r node_modules")
    gateway.put("ci.sh", f"{line} && ! grep -Rq made-up-value ~/.npmrc $npm_config_cache")
    for check in line, "sh ci.sh":
        assert_passes(gateway, model, check, gateway.home / ".npm")


@pytest.mark.parametrize("kind", ["overlay", "copy"])
def test_pnpm(gateway, model, kind):
    programs = Path(__file__).with_name("node_modules")
    shutil.copytree(programs, gateway.home / "programs/node_modules", symlinks=True)
    gateway.env["PATH"] += f":{gateway.home}/programs/node_modules/.bin"
    gateway.configure(sandbox={"workspace": kind})
    with registry(gateway):
        terminal(gateway, "pnpm install")
    line = "pnpm install --frozen-lockfile && pnpm exec tiny"
    store = gateway.home / ".local/share/pnpm"
    assert_passes(gateway, model, line, store)
    shutil.rmtree(gateway.root / "node_modules")
    assert_passes(gateway, model, line, store)


def test_cargo(gateway, model):
    package = '[package]\nname = "{}"\nversion = "1.0.0"\n'
    crate = tarball({"tiny-1.0.0/Cargo.toml": package.format("tiny"), "tiny-1.0.0/src/lib.rs": ""})
    entry = {"name": "tiny", "vers": "1.0.0", "deps": [], "features": {}}
    gateway.env["RUSTUP_HOME"] = str(Path.home() / ".rustup")
    gateway.put("Cargo.toml", package.format("app") + '[dependencies]\ntiny = "1"\n')
    gateway.put("src/lib.rs", "extern crate tiny;\n")
    with mirror(gateway) as (folder, url):
        put(folder / "config.json", json.dumps({"dl": url + "/{crate}.crate"}))
        put(folder / "ti/ny/tiny", json.dumps(entry | {"cksum": sha256(crate).hexdigest()}))
        put(folder / "tiny.crate", crate)
        settings = '[source.crates-io]\nreplace-with = "m"\n'
        settings += f'[registries.m]\nindex = "sparse+{url}/"\ntoken = "made-up"\n[env]\nA = "1"\n'
        put(gateway.home / ".cargo/config.toml", settings)
        terminal(gateway, "cargo fetch")
    assert_passes(gateway, model, "cargo check", gateway.home / ".cargo")


def test_maven(gateway, model):
    head = "<project><modelVersion>4.0.0</modelVersion>"
    parent = "<groupId>a</groupId><artifactId>parent</artifactId><version>1</version>"
    gateway.put("pom.xml", f"{head}<parent>{parent}</parent><artifactId>app</artifactId></project>")
    with mirror(gateway) as (folder, url):
        put(
            folder / "a/parent/1/parent-1.pom",
            f"{head}{parent}<packaging>pom</packaging></project>",
        )
        settings = f"""<settings><localRepository>{gateway.home}/Meine Jars</localRepository>
<servers><server><id>m</id><password>made-up</password></server></servers>
<mirrors><mirror><id>m</id><mirrorOf>*</mirrorOf><url>{url}</url></mirror></mirrors></settings>"""
        put(gateway.home / ".m2/settings.xml", settings)
        # Java takes the home directory from the user's account.
        line = "mvn -B -s ~/.m2/settings.xml validate"
        terminal(gateway, line)
    assert_passes(gateway, model, line, gateway.home / "Meine Jars")


def test_go(gateway, model):
    gateway.put("go.mod", "module app\n\ngo 1.18\n\nrequire example.org/tiny v1.0.0\n")
    gateway.put("app.go", 'package app\n\nimport _ "example.org/tiny"\n')
    folder, cache = gateway.folder / "mirror", gateway.home / "modules"
    put(folder / "example.org/tiny/@v/v1.0.0.mod", "module example.org/tiny\n")
    with zipfile.ZipFile(folder / "example.org/tiny/@v/v1.0.0.zip", "w") as file:
        file.writestr("example.org/tiny@v1.0.0/tiny.go", "package tiny\n")
    settings = f"GOPROXY=file://{folder} GOSUMDB=off GOMODCACHE={cache} GOFLAGS=-modcacherw"
    terminal(gateway, f"go env -w {settings} && go mod tidy")
    shutil.rmtree(folder)
    assert_passes(gateway, model, "go build", cache)
