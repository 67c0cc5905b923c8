// usage: node story.js COMMAND...
// Plays an agent that finds a fault on `a` and restarts it, through the server that COMMAND starts. Each call
// is made once, and its answer printed as a line of JSON.
import assert from "node:assert/strict";
import { connectClient } from "./connect.js";

const [command, ...args] = process.argv.slice(2);
const connection = await connectClient(
  { command, args }, () => ({ action: "accept", content: { name: "a" } }), "2025-11-25");

/** @param {string} name @param {import("./connect.js").Fields} fields */
async function call(name, fields) {
  const result = await connection.call(name, fields);
  assert.ok(Array.isArray(result.content) && !result.isError, JSON.stringify(result));
  console.log(result.content[0].text);
  return JSON.parse(result.content[0].text);
}

const [problem] = (await call("get_report", { target: "a" })).results[0].data.health.problems;
const restart = { target: "a", action: "force-restart", reason: `${problem.component} is ${problem.health}` };
const plan = await call("power_action", restart);
await call("wait_for", { plan_id: plan.id });
await call("power_action", { ...restart, confirm_token: plan.confirm_token });
await call("wait_for", { plan_id: plan.id, until: "booted" });
await connection.close();
