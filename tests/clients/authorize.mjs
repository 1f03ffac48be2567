// Connects an official TypeScript SDK by OAuth. Prints the address for the browser, reads the one
// that the browser is sent back to, and then prints a call's text for each further line.
// Usage: node authorize.mjs (1 | 2) URL
import { createInterface } from "node:readline";

const [major, url] = process.argv.slice(2);
const modules = { 1: ["sdk/client/index.js", "sdk/client/streamableHttp.js"], 2: ["client"] }[major];
const sdk = Object.assign(
  {},
  ...(await Promise.all(modules.map((name) => import(`@modelcontextprotocol/${name}`)))),
);
const lines = createInterface({ input: process.stdin })[Symbol.asyncIterator]();
const kept = {};
const redirectUrl = "https://chat.test/callback";
const authProvider = {
  redirectUrl,
  clientMetadata: { client_name: "Chat", redirect_uris: [redirectUrl] },
  clientInformation: () => kept.client,
  saveClientInformation: (client) => void (kept.client = client),
  tokens: () => kept.tokens,
  saveTokens: (tokens) => void (kept.tokens = tokens),
  codeVerifier: () => kept.verifier,
  saveCodeVerifier: (verifier) => void (kept.verifier = verifier),
  redirectToAuthorization: (address) => console.log(address.href),
};
const makeTransport = () => new sdk.StreamableHTTPClientTransport(new URL(url), { authProvider });
const makeClient = () => new sdk.Client({ name: "test", version: "1" });

const refused = makeTransport();
await makeClient().connect(refused).catch(console.error);
const answer = new URL((await lines.next()).value).searchParams;
await refused.finishAuth(major === "1" ? answer.get("code") : answer);

const client = makeClient();
await client.connect(makeTransport());
for await (const expression of lines) {
  const result = await client.callTool({ name: "rechnen", arguments: { expression } });
  console.log(result.content[0].text.split("\n")[0]);
}
await client.close();
