"""One task through the WorkflowRunner of forge-guardrails, with its default guardrails.

It needs Python 3.12, so it runs as a program of its own. It reads a job as JSON, and prints whether
the model came to an answer, and that answer or the error.
"""

import asyncio
import json
import sys
from pathlib import Path
from typing import Any

import forge
import httpx

from .forge_tools import SYSTEM_PROMPT, Tool, Tools, schema


def define(tool: Tool) -> Any:
    def call(**arguments: str | None) -> str:
        # Forge offers optional parameters as nullable, and has its own error for "try again".
        try:
            return tool(**{key: value for key, value in arguments.items() if value is not None})
        except (ValueError, OSError) as error:
            raise forge.ToolResolutionError(str(error)) from error

    return forge.ToolDef(forge.ToolSpec.from_json_schema(*schema(tool).values()), call)


async def solve(job: dict[str, Any]) -> tuple[bool, str]:
    tools = Tools(Path(job["workspace"]), job["check"]).all()
    workflow = forge.Workflow(
        name="task",
        description="A delegated task.",
        tools={tool.__name__: define(tool) for tool in tools} | {"respond": forge.respond_tool()},
        required_steps=["check"],
        terminal_tool="respond",
        system_prompt_template=SYSTEM_PROMPT,
    )
    client = forge.LlamafileClient(
        "model.gguf",
        base_url=job["url"],
        mode=job["mode"],
        timeout=job["timeout"],
        chat_template_kwargs={"enable_thinking": False},
    )
    context = forge.ContextManager(forge.TieredCompact(), budget_tokens=job["context_tokens"])
    try:
        return True, str(await forge.WorkflowRunner(client, context).run(workflow, job["prompt"]))
    except (forge.ForgeError, httpx.HTTPStatusError) as error:  # the meter refuses at the end
        return False, str(error)


if __name__ == "__main__":
    json.dump(asyncio.run(solve(json.load(sys.stdin))), sys.stdout)
