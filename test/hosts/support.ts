/** The real hosts, each with a scripted model on the loopback interface. */
import { mkdirSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { networkInterfaces } from "node:os";
import { join, resolve } from "node:path";
import { onTestFinished } from "vitest";
import { run } from "../hooks/support.js";

if (Object.keys(networkInterfaces()).join() !== "lo")
  throw new Error("These tests need a network with only loopback. Run npm run test:hosts.");

const bin = (name) => resolve("test/hosts/node_modules/.bin", name);

/**
 * Each step gives the model's next tool call. It gets what the host has sent, so it can act on a
 * tool's result, and may do a person's part first.
 */
async function serveModel(steps, eventsFor) {
  const heard = [];
  const server = createServer(async (request, response) => {
    const body = Buffer.concat(await request.toArray()).toString();
    if (!/streamGenerateContent|\/responses$/.test(request.url))
      return response.writeHead(404).end();
    const turn = heard.push(body);
    const call = await steps[turn - 1]?.(body);
    response.writeHead(200, { "content-type": "text/event-stream" });
    response.end(
      eventsFor(call, turn)
        .map((each) => `data: ${JSON.stringify(each)}\n\n`)
        .join(""),
    );
  });
  await new Promise((listening) => server.listen(0, "127.0.0.1", listening));
  onTestFinished(() => server.close().closeAllConnections());
  return { heard, url: `http://127.0.0.1:${server.address().port}` };
}

function configure(folder, name, text) {
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, name), text);
}

const gemini = {
  shell: (command, folder) => ({ name: "run_shell_command", args: { command, dir_path: folder } }),
  write: (path, text) => ({ name: "write_file", args: { file_path: path, content: `${text}\n` } }),
  prepare({ userHome }) {
    const settings = {
      general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
      privacy: { usageStatisticsEnabled: false },
      telemetry: { enabled: false },
      security: { auth: { selectedType: "gemini-api-key" } },
    };
    configure(join(userHome, ".gemini"), "settings.json", JSON.stringify(settings));
  },
  async converse({ dir, env }, steps, cwd = dir) {
    const { heard, url } = await serveModel(steps, (functionCall) => {
      const parts = [functionCall ? { functionCall } : { text: "Done." }];
      return [{ candidates: [{ content: { role: "model", parts }, finishReason: "STOP" }] }];
    });
    const own = {
      GEMINI_API_KEY: "none",
      GOOGLE_GEMINI_BASE_URL: url,
      GEMINI_CLI_TRUST_WORKSPACE: "true",
    };
    const words = ["--yolo", "--model", "gemini-2.5-flash", "--prompt", "Go."];
    return { heard, ...(await run(bin("gemini"), words, { cwd, env: { ...env, ...own } })) };
  },
};

const codex = {
  shell: (cmd, workdir) => ({
    type: "function_call",
    name: "exec_command",
    arguments: JSON.stringify({ cmd, workdir, login: false }),
  }),
  write: (path, text) => ({
    type: "custom_tool_call",
    name: "apply_patch",
    input: `*** Begin Patch\n*** Add File: ${path}\n+${text}\n*** End Patch\n`,
  }),
  prepare({ userHome, dir }) {
    const config = `check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
features.plugins = false
projects.${JSON.stringify(dir)}.trust_level = "trusted"
`;
    configure(join(userHome, ".codex"), "config.toml", config);
  },
  async converse({ dir, env }, steps, cwd = dir) {
    const { heard, url } = await serveModel(steps, (call, turn) => {
      const done = {
        type: "message",
        role: "assistant",
        content: [{ type: "output_text", text: "Done." }],
      };
      return [
        { type: "response.created", response: { id: `r${turn}` } },
        { type: "response.output_item.done", item: call ? { ...call, call_id: `c${turn}` } : done },
        { type: "response.completed", response: { id: `r${turn}` } },
      ];
    });
    const provider = `model_providers.script={name="script",base_url="${url}/v1",wire_api="responses"}`;
    // The first flag stands in for a person's trust in /hooks.
    const words = ["exec", "--dangerously-bypass-hook-trust", "--sandbox", "danger-full-access"];
    const model = ["-c", provider, "-c", "model_provider=script", "--model", "gpt-5.5", "Go."];
    return { heard, ...(await run(bin("codex"), [...words, ...model], { cwd, env })) };
  },
};

export const REAL_HOSTS = { gemini, codex };
