// Drives a server with an official TypeScript SDK. Prints the tools, then makes one call for each
// line of standard input and prints its result.
// Usage: node client.mjs (1 | 2) (sse | mcp | stdio) (URL | PROGRAM)
import { createInterface } from "node:readline";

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
await client.connect(transports[kind]());
const { tools } = await client.listTools();
const version = client.getNegotiatedProtocolVersion?.();
console.log(JSON.stringify({ tools: tools.map((tool) => tool.name), version }));
for await (const line of createInterface({ input: process.stdin })) {
  console.log(JSON.stringify(await client.callTool(JSON.parse(line))));
}
await client.close();
