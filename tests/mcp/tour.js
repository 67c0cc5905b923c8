// usage: node tour.js client|sdk REVISION CONFIG
// Takes an official client through every tool of the server in CONFIG, and prints what it saw as JSON. The
// client itself holds each result against its output schema. The rack has db-01, and for-TOOL for each write.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { connectClient, connectSdk } from "./connect.js";

/** @typedef {import("./connect.js").Fields} Fields */

const image = "https://images.example.net/image";
const writes = {
  power_action: { action: "force-off" },
  set_boot_override: { boot_target: "pxe" },
  reset_bmc: {},
  update_firmware: { image_uri: `${image}.bin` },
  virtual_media: { action: "insert", image: `${image}.iso` },
  set_identify_light: { action: "on" },
};

const [library, revision, config] = process.argv.slice(2);
const called = new Set();
let questions = 0;

/** @type {import("./connect.js").User} */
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
for (const name of tools.filter((tool) => !(tool in writes) && !["get_task", "wait_for"].includes(tool))) {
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
  if (name === "power_action") assert.equal((await call("wait_for", { plan_id: done.id })).status, "observed");
  if (done.result.task_id) await call("get_task", { target: fields.target, task_id: done.result.task_id });
}

if (structured) {
  const fields = { target: "db-01", action: "off" };
  const { confirm_token } = await call("power_action", fields);
  assert.match((await call("power_action", { ...fields, confirm_token }, true)).error, /declined/);
}

await connection.close();
console.log(JSON.stringify({ revision: connection.revision, tools, called: [...called], questions }));
