// usage: node tour.js client|sdk REVISION CONFIG
// Takes an official client through every tool of the server in CONFIG, and prints what it saw as JSON. The
// client itself holds each result against its output schema. The rack has db-01, and for-TOOL for each write.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";

/**
 * @typedef {Record<string, unknown>} Fields
 * @typedef {{command: string, args: string[]}} Server
 * @typedef {{action: "accept", content: {name: string}} | {action: "decline"}} Answer
 * @typedef {(message: string) => Answer} User
 * @typedef {object} Connection
 * @property {string | undefined} revision
 * @property {() => Promise<{tools: {name: string}[]}>} list
 * @property {(name: string, fields: Fields) => Promise<Fields>} call
 * @property {() => Promise<void>} close
 */

// The client declares Node 20, and calls this method, which Debian 12's Node 18 lacks.
if (!("toReversed" in Array.prototype)) {
  Object.defineProperty(Array.prototype, "toReversed", {
    /** @this {unknown[]} */
    value() {
      return [...this].reverse();
    },
  });
}

const identity = { name: "rackhands-tests", version: "0" };
const capabilities = { elicitation: {} };
const image = "https://images.example.net/image";
const writes = {
  power_action: { action: "force-off" },
  set_boot_override: { boot_target: "pxe" },
  reset_bmc: {},
  update_firmware: { image_uri: `${image}.bin` },
  virtual_media: { action: "insert", image: `${image}.iso` },
  set_identify_light: { action: "on" },
};

/** @type {(server: Server, user: User, revision: string) => Promise<Connection>} */
async function connectClient(server, user, revision) {
  const { Client } = await import("@modelcontextprotocol/client");
  const { StdioClientTransport } = await import("@modelcontextprotocol/client/stdio");
  const era =
    revision === "2026-07-28"
      ? { versionNegotiation: { mode: { pin: revision } } }
      : { supportedProtocolVersions: [revision] };
  const client = new Client(identity, { capabilities, ...era });
  client.setRequestHandler("elicitation/create", async (request) => user(request.params.message));
  client.onerror = (error) => assert.fail(error);
  await client.connect(new StdioClientTransport(server));
  return {
    revision: client.getNegotiatedProtocolVersion(),
    list: () => client.listTools(),
    call: (name, fields) => client.callTool({ name, arguments: fields }),
    close: () => client.close(),
  };
}

/** @type {(server: Server, user: User) => Promise<Connection>} */
async function connectSdk(server, user) {
  const { Client } = await import("@modelcontextprotocol/sdk/client/index.js");
  const { StdioClientTransport } = await import("@modelcontextprotocol/sdk/client/stdio.js");
  const { ElicitRequestSchema } = await import("@modelcontextprotocol/sdk/types.js");
  const client = new Client(identity, { capabilities });
  client.setRequestHandler(ElicitRequestSchema, async (request) => user(request.params.message));
  client.onerror = (error) => assert.fail(error);
  /** @type {string | undefined} */
  let revision;
  const setProtocolVersion = (/** @type {string} */ agreed) => (revision = agreed);
  await client.connect(Object.assign(new StdioClientTransport(server), { setProtocolVersion }));
  return {
    revision,
    list: () => client.listTools(),
    call: (name, fields) => client.callTool({ name, arguments: fields }),
    close: () => client.close(),
  };
}

const [library, revision, config] = process.argv.slice(2);
const called = new Set();
let questions = 0;

/** @type {User} */
function user(message) {
  questions += 1;
  const name = message.match(/target name \((for-\w+)\)/)?.[1];
  return name ? { action: "accept", content: { name } } : { action: "decline" };
}

const server = JSON.parse(readFileSync(config, "utf8")).mcpServers.rackhands;
const connection = await (library === "sdk" ? connectSdk : connectClient)(server, user, revision);
const structured = revision >= "2025-06-18";

/** @param {string} name @param {Fields} fields */
async function call(name, fields, isError = false) {
  called.add(name);
  const result = await connection.call(name, fields);
  assert.ok(Array.isArray(result.content));
  const body = JSON.parse(result.content[0].text);
  assert.equal(result.isError, isError, `${name}: ${result.content[0].text}`);
  assert.deepEqual(result.structuredContent, structured && !isError ? body : undefined);
  return body;
}

const tools = (await connection.list()).tools.map((tool) => tool.name);
for (const name of tools.filter((tool) => !(tool in writes) && tool !== "get_task")) {
  assert.equal((await call(name, { target: "db-01" })).results[0].target, "db-01");
}
await call("get_health", { target: "nobody" }, true);

for (const [name, own] of Object.entries(writes)) {
  const fields = { target: `for-${name}`, ...own };
  const { status, confirm_token } = await call(name, fields);
  assert.equal(status, "confirmation_required");
  const done = await call(name, { ...fields, confirm_token });
  assert.equal(done.status, "done");
  await call(name, { ...fields, confirm_token }, true);
  if (done.result.task_id) await call("get_task", { target: fields.target, task_id: done.result.task_id });
}

if (structured) {
  const fields = { target: "db-01", action: "off" };
  const { confirm_token } = await call("power_action", fields);
  assert.match((await call("power_action", { ...fields, confirm_token }, true)).error, /declined/);
}

await connection.close();
console.log(JSON.stringify({ revision: connection.revision, tools, called: [...called], questions }));
