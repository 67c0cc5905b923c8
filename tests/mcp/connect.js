// Connects one of the two official clients to a server.
import assert from "node:assert/strict";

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

/** @type {(server: Server, user: User, revision: string) => Promise<Connection>} */
export async function connectClient(server, user, revision) {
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
export async function connectSdk(server, user) {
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
