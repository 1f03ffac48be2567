"""Real servers behind the gateway: the protocol's reference servers."""

import re
import shutil
from pathlib import Path

from support.relayed import until_listed, with_progress

HERE = Path(__file__).parent


def npm_server(name, *arguments):
    node = shutil.which("node", path=HERE / ".node/bin") or "node"
    return {"command": [node, str(HERE / f"node_modules/.bin/mcp-server-{name}"), *arguments]}


def test_server_everything(gateway):
    gateway.configure(upstreams={"all": npm_server("everything", "stdio")})
    until_listed(gateway, "all__echo")
    assert gateway.ok("all__echo", message="hi") == "Echo: hi"
    steps, _ = with_progress(gateway, "all__trigger-long-running-operation", duration=0.2, steps=2)
    assert steps == [(1, 2), (2, 2)]
    _, result = with_progress(gateway, "all__get-tiny-image")
    assert "image" in [block["type"] for block in result["content"]]

    def ask(method, **params):
        return gateway.rpc(method, params)["result"]

    assert ask("resources/read", uri=ask("resources/list")["resources"][0]["uri"])["contents"]
    template = ask("resources/templates/list")["resourceTemplates"][0]["uriTemplate"]
    assert ask("resources/read", uri=re.sub(r"\{.*\}", "1", template))["contents"]
    assert "Ulm" in str(ask("prompts/get", name="all__args-prompt", arguments={"city": "Ulm"}))
    prompt = {"type": "ref/prompt", "name": "all__completable-prompt"}
    completed = ask(
        "completion/complete", ref=prompt, argument={"name": "department", "value": "E"}
    )
    assert completed["completion"]["values"] == ["Engineering"]
    assert "repaired" not in gateway.log


def test_server_filesystem(gateway):
    gateway.configure(upstreams={"fs": npm_server("filesystem", str(gateway.root))})
    until_listed(gateway, "fs__write_file")
    gateway.ok("fs__write_file", path=str(gateway.root / "a.txt"), content="written")
    assert gateway.ok("cat", path="a.txt") == "written"
    assert gateway.ok("fs__read_text_file", path=str(gateway.root / "a.txt")) == "written"
    assert "denied" in gateway.refused("fs__read_text_file", path=str(gateway.log_file))
    assert "upstream 'fs'" not in gateway.log
