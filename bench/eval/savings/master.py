"""What a master pays, by the tokenizer of the eval's model."""

import json
import urllib.request
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from scripts.localmodel import cache
from scripts.localmodel.gateway import Gateway
from scripts.localmodel.server import direct

from ..arms import DAY

OUTPUT_WEIGHT = 5


@dataclass(frozen=True)
class Master:
    url: str  # of the meter
    gateway: Gateway

    def reads(self, text: str) -> int:
        request = urllib.request.Request(
            self.url.removesuffix("/v1") + "/tokenize", json.dumps({"content": text}).encode()
        )
        with direct.open(request) as response:
            return len(json.load(response)["tokens"])

    def writes(self, text: str) -> int:
        return OUTPUT_WEIGHT * self.reads(text)

    def runs(self, command: str, output: str) -> int:
        """A call of its own shell tool."""
        return self.writes("bash" + json.dumps({"command": command})) + self.reads(output)

    def delegates(self, tool: str, arguments: dict[str, Any], tree: Path) -> tuple[str, int]:
        """The receipt, and the price of the call and of reading that."""
        patient = json.dumps(arguments | {"wait_seconds": DAY})
        receipt = self.gateway.run("call", "--endpoint=delegate", tool, patient, cwd=tree).stdout
        if not receipt.startswith("job "):
            raise cache.SetupError(f"Geselle refused {arguments}: {receipt}")
        call = tool + json.dumps(arguments, ensure_ascii=False)
        return receipt, self.writes(call) + self.reads(receipt)
