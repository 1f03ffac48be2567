"""Real test suites fail and then pass in a workspace, offline, and leave nothing in the project."""

import importlib.util
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from support.model import calls, says

MAVEN_REPOSITORY = Path("/usr/share/maven-repo")


def python_project(root):
    subprocess.run(["/usr/bin/python3", "-m", "venv", "--without-pip", root / ".venv"], check=True)
    packages = next(root.glob(".venv/lib/*/site-packages"))
    names = "pytest _pytest py pluggy iniconfig packaging pygments tomli exceptiongroup"
    for name in [*names.split(), "typing_extensions"]:
        if spec := importlib.util.find_spec(name):
            source = Path(spec.origin)
            if spec.submodule_search_locations:
                for folder in [source.parent, *source.parent.parent.glob(f"{name}-*.dist-info")]:
                    shutil.copytree(folder, packages / folder.name)
            else:
                shutil.copy(source, packages)
    return ".venv/bin/python -m pytest", {
        "add.py": "def add(a, b):\n    return a - b\n",
        "test_add.py": "from add import add\n\n\ndef test_add():\n    assert add(2, 3) == 5\n",
        ".gitignore": ".venv\n",
    }


def npm_project(root):
    return "npm test", {
        "add.js": "module.exports = (a, b) => a - b;\n",
        "add.test.js": 'require("node:test")("adds", () => {\n'
        '  require("node:assert").equal(require("./add")(2, 3), 5);\n});\n',
        "package.json": '{"name": "add", "scripts": {"test": "node --test"}}\n',
    }


def cargo_project(root):
    return "cargo test", {
        "src/lib.rs": "pub fn add(a: i32, b: i32) -> i32 {\n    a - b\n}\n",
        "tests/sum.rs": "#[test]\nfn adds() {\n    assert_eq!(add::add(2, 3), 5);\n}\n",
        "Cargo.toml": '[package]\nname = "add"\nversion = "0.1.0"\nedition = "2021"\n',
        ".gitignore": "/target\n",
    }


def go_project(root):
    return "go test -v ./...", {
        "add.go": "package add\n\nfunc Add(a, b int) int { return a - b }\n",
        "add_test.go": 'package add\n\nimport "testing"\n\nfunc TestAdd(t *testing.T) {\n'
        '\tif Add(2, 3) != 5 {\n\t\tt.Fatal("wrong sum")\n\t}\n}\n',
        "go.mod": "module add\n\ngo 1.18\n",
    }


def maven_plugin(name):
    folder = MAVEN_REPOSITORY / "org/apache/maven/plugins" / name
    newest = max(os.listdir(folder), key=lambda version: [*map(int, version.split("."))])
    return f"<plugin><artifactId>{name}</artifactId><version>{newest}</version></plugin>"


def maven_project(root):
    plugins = [
        maven_plugin(f"maven-{name}-plugin") for name in ["resources", "compiler", "surefire"]
    ]
    return f"mvn -B -o -Dmaven.repo.local={MAVEN_REPOSITORY} test", {
        "src/main/java/Add.java": "class Add { static int of(int a, int b) { return a - b; } }\n",
        "src/test/java/AddTest.java": "public class AddTest {\n  @org.junit.Test\n"
        "  public void adds() { org.junit.Assert.assertEquals(5, Add.of(2, 3)); }\n}\n",
        "pom.xml": f"""<project><modelVersion>4.0.0</modelVersion>
<groupId>org.example</groupId><artifactId>add</artifactId><version>1</version>
<properties><maven.compiler.release>11</maven.compiler.release></properties>
<dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId>
<version>4.x</version><scope>test</scope></dependency></dependencies>
<build><plugins>{"".join(plugins)}</plugins></build></project>
""",
    }


def cmake_project(root):
    return "cmake -B build -G Ninja && cmake --build build && ctest --test-dir build", {
        "add.c": "int add(int a, int b) { return a - b; }\n",
        "test_add.c": "int add(int, int);\nint main(void) { return add(2, 3) != 5; }\n",
        "CMakeLists.txt": "cmake_minimum_required(VERSION 3.18)\nproject(add C)\nenable_testing()\n"
        "add_executable(sum add.c test_add.c)\nadd_test(NAME sum COMMAND sum)\n",
        ".gitignore": "build\n",
    }


PROJECTS = [python_project, npm_project, cargo_project, go_project, maven_project, cmake_project]


@pytest.mark.parametrize("kind", ["overlay", "copy"])
@pytest.mark.parametrize("project", PROJECTS)
def test_a_real_suite_passes_once_the_code_is_mended(gateway, model, project, kind):
    check, files = project(gateway.root)
    for path, content in files.items():
        gateway.put(path, content)
    source = next(iter(files))
    for name, usual in [("CARGO_HOME", ".cargo"), ("RUSTUP_HOME", ".rustup")]:
        gateway.env[name] = os.environ.get(name, str(Path.home() / usual))
    gateway.configure(sandbox={"workspace": kind})
    before = set(gateway.root.rglob("*"))
    model.play(calls("edit", path=source, old="a - b", new="a + b"), then=says("Mended."))
    result = gateway.delegate(check=check, attempts=1, wait_seconds=100)

    assert result.state == "done" and "failed before, passes now" in result.text, result.text
    assert "warning" not in result.text
    assert "a + b" in (gateway.root / source).read_text()
    assert set(gateway.root.rglob("*")) == before
