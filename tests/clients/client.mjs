// Drives a server with an official TypeScript SDK. Prints the tools, then makes one call for each
// line of standard input and prints its result. An empty line waits for a new event stream.
// Usage: node client.mjs (1 | 2) (sse | mcp | stdio) (URL | PROGRAM)
import { createInterface } from "node:readline";
import { setTimeout } from "node:timers/promises";

const [major, kind, target] = process.argv.slice(2);
const modules = {
  1: ["index", "sse", "streamableHttp", "stdio"].map((name) => `sdk/client/${name}.js`),
  2: ["client", "client/stdio"],
}[major];
const sdk = Object.assign(
  {},
  ...(await Promise.all(modules.map((name) => import(`@modelcontextprotocol/${name}`)))),
);
const transports = {
  sse: () => new sdk.SSEClientTransport(new URL(target)),
  mcp: () => new sdk.StreamableHTTPClientTransport(new URL(target)),
  stdio: () => new sdk.StdioClientTransport({ command: target, args: ["stdio"] }),
};

const client = new sdk.Client({ name: "test", version: "1" }, { versionNegotiation: { mode: "auto" } });
const transport = transports[kind]();
await client.connect(transport);
const firstAddress = transport._endpoint;
const { tools } = await client.listTools();
const version = client.getNegotiatedProtocolVersion?.();
console.log(JSON.stringify({ tools: tools.map((tool) => tool.name), version }));
for await (const line of createInterface({ input: process.stdin })) {
  if (line) console.log(JSON.stringify(await client.callTool(JSON.parse(line))));
  else while (transport._endpoint === firstAddress) await setTimeout(10);
}
await client.close();
