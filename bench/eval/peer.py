"""One task through forge-guardrails' WorkflowRunner, with its defaults and the plain loop's tools.

It needs Python 3.12, so it runs as a program of its own: a JSON job in, the answer out.
"""

import asyncio
import json
import sys
from pathlib import Path
from typing import Any

import forge

from .tools import SYSTEM_PROMPT, Tool, Tools, schema


def define(tool: Tool) -> Any:
    def call(**arguments: str | None) -> str:
        # Forge offers optional parameters as nullable, and has its own error for "try again".
        try:
            return tool(**{key: value for key, value in arguments.items() if value is not None})
        except (ValueError, OSError) as error:
            raise forge.ToolResolutionError(str(error)) from error

    return forge.ToolDef(forge.ToolSpec.from_json_schema(*schema(tool).values()), call)


async def solve(job: dict[str, str]) -> str:
    tools = Tools(Path(job["workspace"]), Path(job["wiki"]), job["check"]).of(job["slave_type"])
    workflow = forge.Workflow(
        name="task",
        description="A delegated task.",
        tools={name: define(tool) for name, tool in tools.items()}
        | {"respond": forge.respond_tool()},
        required_steps=[],
        terminal_tool="respond",
        system_prompt_template=SYSTEM_PROMPT,
    )
    client = forge.LlamafileClient("model.gguf", base_url=job["url"], timeout=3600)
    context = forge.ContextManager(forge.TieredCompact(), budget_tokens=int(job["context_tokens"]))
    try:
        return str(await forge.WorkflowRunner(client, context).run(workflow, job["prompt"]))
    except forge.ForgeError:
        return ""


if __name__ == "__main__":
    print(asyncio.run(solve(json.load(sys.stdin))), end="")
