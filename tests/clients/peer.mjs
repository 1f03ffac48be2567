// The benchmark's peer: `cat` within a root, on the official TypeScript SDK.
// Usage: node peer.mjs ROOT (stdio | json | sse) TOOLS
// `json` and `sse` are Streamable HTTP's reply styles. TOOLS is the catalogue that it lists.
import { randomUUID } from "node:crypto";
import { readFileSync, realpathSync } from "node:fs";
import { createServer } from "node:http";
import { resolve } from "node:path";
import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { CallToolRequestSchema, ListToolsRequestSchema } from "@modelcontextprotocol/sdk/types.js";

const [root, style, catalogue] = process.argv.slice(2);
const tools = JSON.parse(readFileSync(catalogue, "utf8"));

// Synchronous reads are the faster kind for files in the page cache.
function cat({ path }) {
  const real = realpathSync.native(resolve(root, path));
  if (!real.startsWith(`${root}/`)) throw new Error("outside the root");
  return { content: [{ type: "text", text: readFileSync(real, "utf8") }] };
}

async function serve(transport) {
  const server = new Server({ name: "peer", version: "1" }, { capabilities: { tools: {} } });
  server.setRequestHandler(ListToolsRequestSchema, () => ({ tools }));
  server.setRequestHandler(CallToolRequestSchema, ({ params }) => cat(params.arguments));
  await server.connect(transport);
  return transport;
}

const sessions = new Map();

function openSession() {
  const transport = new StreamableHTTPServerTransport({
    sessionIdGenerator: randomUUID,
    onsessioninitialized: (id) => sessions.set(id, transport),
    enableJsonResponse: style === "json",
  });
  return serve(transport);
}

async function handle(request, response) {
  const chunks = [];
  for await (const chunk of request) chunks.push(chunk);
  const transport = sessions.get(request.headers["mcp-session-id"]) ?? (await openSession());
  await transport.handleRequest(request, response, JSON.parse(Buffer.concat(chunks)));
}

if (style === "stdio") {
  await serve(new StdioServerTransport());
} else {
  const server = createServer(handle).listen(0, "127.0.0.1", () => console.log(server.address().port));
}
