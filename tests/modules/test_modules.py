"""Tools that run a program, declared in files that are read again while the gateway runs."""

import json
import shutil
import signal
import threading

import pytest

from support.gateway import PROJECT, until
from support.model import Stream, calls, delta, says
from support.wire import WIRES, Stdio, request, text_of, tool_call

SHOW = ["printf", "<%s>"]


def folder(gateway):
    (path := gateway.config_file.with_name("modules")).mkdir(exist_ok=True)
    return path


def declaration(command, name="run", **more):
    return json.dumps({"tools": {name: {"description": "Runs.", "command": command} | more}})


def declare(gateway, command, name="run", **more):
    (folder(gateway) / f"{name}.json").write_text(declaration(command, name, **more))
    return gateway


def listing(gateway):
    return {tool["name"]: tool for tool in gateway.rpc("tools/list")["result"]["tools"]}


def test_the_examples(gateway):
    shutil.copytree(PROJECT / "examples/modules", folder(gateway), dirs_exist_ok=True)
    gateway.put("a.csv", "name,town\nb,Ulm\na,Ulm\na,Ulm\n")
    assert gateway.ok("count_lines", path="a.csv").startswith("4 ")
    assert gateway.ok("csv_column", path="a.csv", column="name", top=1) == "2 a\n"
    failure = gateway.refused("csv_column", path="a.csv", column="age")
    assert failure == "exit status 1\nno such column; choose from: name, town\n"
    gateway.ok("sort_file", path="a.csv", output="b.csv", unique=True)
    assert (gateway.root / "b.csv").read_text() == "a,Ulm\nb,Ulm\nname,town\n"
    tools = listing(gateway)
    assert tools["count_lines"]["annotations"]["readOnlyHint"]
    assert tools["sort_file"]["annotations"]["destructiveHint"]
    assert tools["sort_file"]["inputSchema"]["required"] == ["path", "output"]


def test_values_stay_values(gateway):
    optional = {"required": False}
    parameters = {
        "a": {},
        "b": optional,
        "flag": optional | {"type": "boolean", "option": "-f"},
        "n": optional | {"type": "number", "option": "--n="},
        "many": optional | {"type": "strings", "option": "-m"},
        "last": optional,
    }
    command = [*SHOW, "{a}", "{b}.txt", "{flag}", "{n}", "{many}", "{print}", "--", "{last}"]
    declare(gateway, command, parameters=parameters)
    odd = "$(id); 'x' * {b}"
    assert gateway.ok("run", a=odd, flag=False) == f"<{odd}><{{print}}><-->"
    everything = gateway.ok("run", a="", b="b", flag=True, n=-1.5, many=["1", "2"], last="-l")
    assert everything == "<><b.txt><-f><--n=-1.5><-m><1><-m><2><{print}><--><-l>"
    for bad in ({"a": "--help"}, {"b": "-o"}, {"many": ["1", "-x"]}):
        assert "must not begin with '-'" in gateway.refused("run", **{"a": "a"} | bad)
    assert "a number" in gateway.refused("run", a="a", n="1 --x")
    assert "'a' is missing" in gateway.refused("run")


def test_a_script_beside_the_module_needs_no_root(gateway):
    (folder(gateway) / "greet.sh").write_text('echo "$@"')
    declare(gateway, ["sh", "greet.sh", "-c", "{name}"], parameters={"name": {}})
    assert gateway.configure(roots=None).ok("run", name="$HOME") == "-c $HOME\n"


def test_input(gateway):
    parameters = {"text": {}, "n": {"type": "number"}}
    declare(gateway, ["cat"], parameters=parameters)
    assert json.loads(gateway.ok("run", text="-é\n", n="1e3")) == {"text": "-é\n", "n": 1000}
    declare(gateway, ["cat"], parameters=parameters, input="{n}: {text}")
    assert gateway.ok("run", text="-x", n=2) == "2: -x"


def test_a_module_has_only_what_it_declares(gateway):
    outside = gateway.home / "outside.txt"
    outside.write_text("outside")
    gateway.set_secrets(KEY="open sesame")
    declare(gateway, ["touch", "made"], "look")
    declare(gateway, ["touch", "made"], "make", effects=["writes"])
    assert "Read-only" in gateway.refused("look") and not (gateway.root / "made").exists()
    assert gateway.ok("make") and (gateway.root / "made").exists()
    declare(gateway, ["cat", str(outside)], "caged")
    declare(gateway, ["cat", str(outside)], "free", caged=False)
    assert gateway.refused("caged") and gateway.ok("free") == "outside"
    declare(gateway, ["printenv", "KEY"], "without")
    declare(gateway, ["printenv", "KEY"], "with", secrets=["KEY"])
    assert gateway.refused("without") and gateway.ok("with") == "[masked:KEY]\n"
    declare(gateway, ["sleep", "60"], "slow", timeout_seconds=1)
    assert "timeout_seconds" in gateway.refused("slow")
    declare(gateway, ["true"], "online", effects=["network"])
    assert "online" in listing(gateway)
    assert "online" not in listing(gateway.configure(local_only=True))


def test_an_uncaged_module_keeps_to_the_callers_paths_and_its_own_code(gateway):
    gateway.put("a.txt", "text")
    gateway.put(".env", "A=1")
    declare(gateway, ["cat", "{path}"], parameters={"path": {"type": "path"}}, caged=False)
    assert gateway.ok("run", path="a.txt") == "text"
    assert gateway.refused("run", path=".env") and gateway.refused("run", path="/etc/passwd")
    for script, works in ((folder(gateway) / "s.sh", True), (gateway.root / "s.sh", False)):
        script.write_text("echo ran")
        assert (
            declare(gateway, ["sh", str(script)], caged=False).call("run").text == "ran\n"
        ) == works


def test_no_tool_can_write_a_module(gateway):
    config = gateway.put("own.json", gateway.config_file.read_text())
    module = gateway.put(
        "modules/run.json",
        declaration(["touch", "{to}"], parameters={"to": {}}, effects=["writes"]),
    )
    gateway.start("--config", config)
    gateway.ok("run", to="made")
    gateway.refused("run", to="modules/new.json")
    gateway.refused("write", path="modules/new.json", content="{}")
    assert list(module.parent.iterdir()) == [module]


def test_a_broken_module_is_reported_and_its_last_good_version_stays(gateway):
    file = folder(declare(gateway, ["echo", "good"])) / "run.json"
    assert gateway.ok("run") == "good\n"
    text = {"parameters": {"text": {}}}
    for source, reason in (
        ('{"tools": {', "line 1"),
        ("", "'tools' is missing"),
        (declaration("echo hello | wc"), "no shell reads it"),
        (declaration(["bash", "-o", "pipefail", "-ec", "echo {text}"], **text), "run as code"),
        (declaration(["{text}"], **text), "run as code"),
        (declaration(["ls", "--{text}"], **text), "choose an option"),
        (declaration(["ls", "{txet}"], **text), "did you mean 'text'"),
        (declaration(["ls"], "a b"), "will not do"),
        (declaration(["ls"], efects=[]), "did you mean 'effects'"),
    ):
        file.write_text(source)
        report = gateway.ok("reload_modules")
        assert "run.json" in report and reason in report and reason in gateway.log, report
    assert gateway.ok("run") == "good\n"
    assert "'files' has that name" in declare(gateway, ["true"], "cat").ok("reload_modules")
    assert "path" in gateway.refused("cat")
    file.unlink()
    assert "run" not in listing(gateway)


def test_files_as_editors_save_them(gateway):
    source = "// a comment\r\n" + declaration(["echo", "é"])[:-1] + ",}\r\n"
    for name in (".run.json.swp", "run.json~", "#run.json#", ".#run.json", "._run.json"):
        (folder(gateway) / name).write_text("rubbish")
    target = gateway.home / "linked.json"
    (folder(gateway) / "run.json").symlink_to(target)
    for number, encoding in enumerate(("utf-8-sig", "utf-16", "utf-8")):
        target.with_suffix(".new").write_bytes(
            source.replace("echo", f'echo", "{number}').encode(encoding)
        )
        target.with_suffix(".new").replace(target)
        assert gateway.ok("run") == f"{number} é\n"
    assert "broken" not in gateway.ok("reload_modules")


@pytest.mark.parametrize("wire", WIRES)
def test_clients_hear_of_a_change_that_concerns_them(gateway, wire):
    with wire(gateway.start()) as old, wire(gateway) as new:
        assert old.greet()["capabilities"]["tools"]["listChanged"]
        wishes = {"toolsListChanged": True}
        new.send_stateless(request(7, "subscriptions/listen", notifications=wishes))
        assert new.receive()["params"]["notifications"] == wishes
        gateway.configure(limits={"max_rounds": 9}).ok("reload_modules")
        declare(gateway, ["true"])
        for client in (old, new):
            assert client.receive()["method"] == "notifications/tools/list_changed"
        old.send(tool_call(1, "run"))
        assert text_of(old.receive()) == "done; the program printed nothing"


def test_reloads_drop_no_connection_call_or_job(gateway, model):
    release = threading.Event()
    model.play(Stream([delta(content="Slow but "), release, *says("sure.").chunks]))
    waits = ["sh", "-c", "until test -e go; do sleep 0.05; done; echo old"]
    job = declare(gateway, waits).delegate("think", background=True).job
    with Stdio(gateway) as client:
        client.send(tool_call(1, "run"))
        client.ask(request(2, "ping"))
        for number in range(1, 6):
            declare(gateway, ["echo", str(number)]).process.send_signal(signal.SIGHUP)
            until(lambda number=number: gateway.log.count("SIGHUP") == number)
            assert gateway.ok("run") == f"{number}\n"
        gateway.put("go", "")
        assert text_of(client.response()) == "old\n"
    release.set()
    assert "Slow but sure." in gateway.ok("job_result", job_id=job)


def test_one_reload_a_real_change(gateway):
    gateway.start().configure().ok("reload_modules")
    assert "reloaded" not in gateway.log
    gateway.configure(limits={"max_rounds": 9}).ok("reload_modules")
    assert gateway.log.count("reloaded") == 1
    gateway.config_file.write_text("{")
    assert "config.json" in gateway.refused("reload_modules")


def test_slaves_get_a_modules_tool_only_where_their_type_lists_it(gateway, model):
    def offered(slave_type):
        model.play(says("Nothing to do."))
        gateway.delegate("look", slave_type=slave_type)
        return {tool["function"]["name"] for tool in model.requests[-1]["tools"]}

    gateway.start()
    declare(gateway, ["touch", "made"], effects=["writes"])
    slaves = {"all": {"tools": ["*"]}, "maker": {"tools": ["@run", "reload_modules"]}}
    gateway.configure(slaves=slaves)
    assert not {"run", "reload_modules"} & (offered("coder") | offered("all"))
    assert offered("maker") == {"run"}
    model.play(calls("run"), says("Made."))
    receipt = gateway.delegate("make it", slave_type="maker")
    assert receipt.state == "done" and "made" in receipt.text.split("answer:")[0]
    gateway.control(receipt.job, "undo", text="made")
    assert not (gateway.root / "made").exists()


def test_config_check_shows_the_shape_to_a_module_written_like_an_mcp_list(gateway):
    schema = {"type": "object", "properties": {"path": {"type": "string"}}}
    (folder(gateway) / "list.json").write_text(json.dumps({"tools": [{"name": "run"}]}))
    (folder(gateway) / "schema.json").write_text(declaration(SHOW, parameters=schema))
    (folder(gateway) / "good.json").write_text(declaration(SHOW, parameters={"type": {}}))
    report = gateway.cli("config", "check").stdout
    assert "'tools' is no list" in report and "is no JSON Schema" in report
    assert "module good is valid" in report


@pytest.mark.parametrize(
    ("command", "more", "cause"),
    [
        (["no-such-program"], {}, "there is no program 'no-such-program'"),
        (["/no/such/program"], {}, "there is no program '/no/such/program'"),
        (["no-such-program"], {"caged": False}, "there is no program 'no-such-program'"),
        (["plain.sh"], {}, "is not executable"),
        (["true"], {"secrets": ["ABSENT"]}, "ABSENT"),
    ],
)
def test_a_tool_that_cannot_run_is_reported_before_any_call(gateway, command, more, cause):
    (folder(gateway) / "plain.sh").touch(0o644)
    declare(gateway, command, **more)
    declare(gateway, ["./build.sh"], "in_the_project")
    checks = [gateway.cli("config", "check").stdout, gateway.cli("doctor").stdout]
    for report in [gateway.ok("reload_modules"), *checks]:
        [line] = [line for line in report.splitlines() if "cannot run" in line]
        assert "run cannot run: " in line and cause in line
