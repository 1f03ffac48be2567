"""A small tool server on the official SDK: pip install mcp. See docs/reference/upstreams.md."""

from mcp.server import MCPServer
from mcp.server.mcpserver import Context
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

server = MCPServer("notes")
notes: dict[str, str] = {}
READS = ToolAnnotations(read_only_hint=True, open_world_hint=False)


@server.tool(structured_output=False)
def remember(title: str, text: str) -> str:
    """Keep a note for as long as the server runs."""
    notes[title] = text
    return f"kept '{title}'"


@server.tool(annotations=READS, structured_output=False)
def recall(title: str) -> str:
    """Read a note."""
    if title not in notes:
        raise ToolError(f"there is no note '{title}'")
    return notes[title]


@server.tool(annotations=READS)
async def count_words(context: Context) -> dict[str, int]:
    """Count the words of each note."""
    counts = {}
    for done, (title, text) in enumerate(list(notes.items()), 1):
        counts[title] = len(text.split())
        await context.report_progress(done, len(notes))
    return counts


if __name__ == "__main__":
    server.run()
