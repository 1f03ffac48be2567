// What the sections and the kinds of entries are called, and what a new entry is asked for. A
// section or a kind that is missing here still shows, under its key and with its required fields.

/**
 * @typedef {object} KindWords
 * @property {string} one what an entry is called
 * @property {string} about
 * @property {string} [example] of a name
 * @property {Record<string, [label: string, example?: string, hint?: string]>} asks by field
 */

export const GENERAL = "general";
export const PROJECTS = "projects";

/** @type {Record<string, string>} in the order of setting up */
export const FIRST_SECTIONS = {
  [GENERAL]: "General",
  backends: "Model servers",
  [PROJECTS]: "Projects",
  slaves: "Slave types",
  agents: "Outside agents",
  upstreams: "Upstreams",
  sites: "Sites",
  endpoints: "Endpoints",
  listeners: "Listeners",
};

/** @param {string} section */
export const titleOf = (section) =>
  FIRST_SECTIONS[section] ?? section[0].toUpperCase() + section.slice(1);

const TOOLS_HINT = "Names, wildcards or `@module`, with commas between.";
const COMMAND_HINT = "The program and its arguments. Put a word that has blanks in quotes.";

/** @type {Record<string, KindWords>} */
const KINDS = {
  backends: {
    one: "model server",
    about:
      "Where the models run, such as LM Studio, llama.cpp or Ollama. " +
      "With none listed, Geselle looks for one on this machine.",
    example: "local",
    asks: {
      url: [
        "Address",
        "http://127.0.0.1:1234/v1",
        "LM Studio usually has port 1234, llama.cpp 8080 and Ollama 11434.",
      ],
      api_key_secret: ["API key", "", "Only if the server asks for one."],
    },
  },
  slaves: {
    one: "slave type",
    about: "Each job runs as one of these: a model, with its tools and its budgets.",
    example: "reviewer",
    asks: {
      backend: ["Model server", "", "Its name. Without one, the first."],
      agent: ["Outside agent", "", "Its name, in place of a model server."],
      model: ["Model", "", "Without one, the model that is loaded."],
      tools: ["Tools", "ls, cat, grep", TOOLS_HINT],
    },
  },
  agents: {
    one: "outside agent",
    about:
      "Programs such as Codex, which work in place of a model for the slave types that name them.",
    example: "codex",
    asks: { command: ["Command", "codex-acp", COMMAND_HINT] },
  },
  upstreams: {
    one: "upstream",
    about: "Other MCP servers, whose tools Geselle offers beside its own.",
    example: "notes",
    asks: {
      command: ["Command", "notes-server --stdio", COMMAND_HINT],
      url: ["Address", "https://example.org/mcp", "In place of a command."],
    },
  },
  sites: {
    one: "site",
    about: "WordPress sites to maintain. An endpoint gets a site when its `sites` names it.",
    example: "blog",
    asks: {
      url: ["Address", "https://example.org"],
      user: ["User"],
      password_secret: [
        "Application password",
        "",
        "WordPress makes one on that user's profile page.",
      ],
    },
  },
  endpoints: {
    one: "endpoint",
    about: "Sets of tools and rights. A client connects to one, at `/mcp/NAME`.",
    example: "reading",
    asks: { tools: ["Tools", "@delegation, locate", TOOLS_HINT] },
  },
  listeners: {
    one: "listener",
    about: "Further addresses on which Geselle listens, for clients on other machines.",
    example: "lan",
    asks: {
      address: ["Address", "0.0.0.0:3443", "An IP address of this machine, and a port."],
      certificate: ["Certificate file"],
      key: ["Key file"],
      plain_http: ["Plain HTTP"],
    },
  },
  clients: {
    one: "client",
    about: "How long a call is held for a client, by a pattern of the name that it gives.",
    example: "my-editor*",
    asks: { wait_seconds: ["Seconds", "45"] },
  },
  "shell.hosts": {
    one: "SSH system",
    about:
      "Where `shell` may run commands. An endpoint gets a system when its `ssh_hosts` names it.",
    example: "nas",
    asks: { address: ["Address", "nas.lan"], user: ["User"] },
  },
  "locate.presets": {
    one: "preset",
    about: "Budgets for research by a model.",
    asks: { time_seconds: ["Seconds", "20"] },
  },
};

/**
 * @param {import("../lib/types.js").Kind} kind
 * @returns {KindWords}
 */
export const wordsFor = ({ key, doc }) => KINDS[key] ?? { one: "entry", about: doc, asks: {} };

/**
 * The fields that a new entry is asked for, and that its card shows first.
 * @param {import("../lib/types.js").Kind} kind
 */
export const mainFields = (kind) =>
  kind.fields.filter(({ name, required }) => required || name in wordsFor(kind).asks);
