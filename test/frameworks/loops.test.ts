/** Each framework's own agent loop, on its mock model. A turn answers with what the model saw. */
import { AIMessage } from "@langchain/core/messages";
import { fakeModel } from "@langchain/core/testing";
import { tool as langChainTool } from "@langchain/core/tools";
import { createReactAgent } from "@langchain/langgraph/prebuilt";
import { Agent, tool as openAiTool, Runner, setTracingDisabled } from "@openai/agents-core";
import { assistantMessage, functionCall, ScriptedModel } from "@openai/agents-core/testing";
import { generateText, stepCountIs, tool as vercelTool } from "ai";
import { MockLanguageModelV3 } from "ai/test";
import { describe, expect, test, vi } from "vitest";
import { z } from "zod";
import { CLERK, openDesk, Refund } from "./support.js";

setTracingDisabled(true);
for (const prefix of ["LANGSMITH", "LANGCHAIN"])
  for (const name of ["TRACING", "TRACING_V2"]) vi.stubEnv(`${prefix}_${name}`, "false");

async function vercelTurn(tools, toolCallId, args) {
  const call = { type: "tool-call", toolCallId, toolName: "refund", input: JSON.stringify(args) };
  const steps = [
    [call, "tool-calls"],
    [{ type: "text", text: "done" }, "stop"],
  ];
  const model = new MockLanguageModelV3({
    doGenerate: async () => {
      const [part, unified] = steps.shift();
      const usage = { inputTokens: {}, outputTokens: {} };
      return { content: [part], finishReason: { unified }, usage, warnings: [] };
    },
  });
  await generateText({ model, tools, prompt: "Go", stopWhen: stepCountIs(2) });
  const { prompt, tools: offered } = model.doGenerateCalls[1];
  return { offered: offered.map(({ name }) => name), seen: prompt.at(-1).content[0].output.value };
}

async function openAiTurn(tools, callId, args) {
  const model = new ScriptedModel([
    [functionCall("refund", args, { callId })],
    [assistantMessage("done")],
  ]);
  await new Runner({ tracingDisabled: true }).run(new Agent({ name: "clerk", model, tools }), "Go");
  const { input, tools: offered } = model.lastCall.request;
  const { output } = input.at(-1);
  return { offered: offered.map(({ name }) => name), seen: output.text ?? output };
}

async function langGraphTurn(tools, id, args) {
  const llm = fakeModel()
    .respondWithTools([{ name: "refund", args, id }])
    .respond(new AIMessage("done"));
  const { messages } = await createReactAgent({ llm, tools }).invoke({ messages: ["Go"] });
  return { offered: tools.map(({ name }) => name), seen: messages.at(-2).content };
}

const NAMES = ["refund", "wipe", "unlisted"];
const openAiOptions = (name, execute) => ({ name, description: name, parameters: Refund, execute });

describe.each([
  [
    "the Vercel AI SDK",
    vercelTurn,
    (execute) =>
      Object.fromEntries(NAMES.map((name) => [name, vercelTool({ inputSchema: Refund, execute })])),
  ],
  [
    "OpenAI Agents",
    openAiTurn,
    (execute) => NAMES.map((name) => openAiTool(openAiOptions(name, execute))),
  ],
  [
    "LangGraph",
    langGraphTurn,
    (execute) => NAMES.map((name) => langChainTool(execute, { name, schema: Refund })),
  ],
])("in the loop of %s", (_, turn, toolsOf) => {
  async function open() {
    const desk = await openDesk();
    const tools = await desk.ledger.allowedTools(toolsOf(desk.refund), CLERK);
    return { ...desk, refundAs: (id, amount) => turn(tools, id, { amount }) };
  }

  test("only allowed tools are offered, and a rerun step makes one effect", async () => {
    const { refundAs, paid } = await open();
    const expected = { offered: ["refund"], seen: "refunded 5" };
    expect(await refundAs("call-1", 5)).toEqual(expected);
    expect(await refundAs("call-1", 5)).toEqual(expected);
    expect(paid()).toEqual([5]);
    await refundAs("call-2", 5);
    expect(paid()).toEqual([5, 5]);
  });

  test("the model sees a refusal, and its retry runs once it is approved", async () => {
    const { refundAs, paid, admin } = await open();
    const [requestId] = /req-\d+/.exec((await refundAs("call-1", 90)).seen);
    expect(paid()).toEqual([]);
    await admin.approve(requestId);
    expect((await refundAs("call-2", 90)).seen).toBe("refunded 90");
    await admin.revoke("desk");
    expect((await refundAs("call-3", 5)).seen).toContain("has been revoked");
    expect(paid()).toEqual([90]);
  });

  test("a tool that throws is recorded as failed", async () => {
    const { refundAs, paid } = await open();
    await refundAs("call-1", 13);
    expect((await refundAs("call-2", 13)).seen).toContain("failed but may have had its effect");
    expect(paid()).toEqual([13]);
  });
});

test("OpenAI Agents: guarding a tool's options sees past its own errorFunction", async () => {
  const { ledger, refund } = await openDesk();
  const options = { ...openAiOptions("refund", refund), errorFunction: () => "Oops" };
  const tools = [openAiTool(ledger.guard(options, CLERK))];
  expect((await openAiTurn(tools, "call-1", { amount: 13 })).seen).toBe("Oops");
  expect((await openAiTurn(tools, "call-2", { amount: 13 })).seen).toContain("failed but may");
});

test("OpenAI Agents: a tool guarded twice says so, and is no success", async () => {
  const { ledger, refund, paid } = await openDesk();
  const built = openAiTool(
    ledger.guard({ ...openAiOptions("refund", refund), errorFunction: () => "Oops" }, CLERK),
  );
  const tools = await ledger.allowedTools([built], CLERK);
  await expect(openAiTurn(tools, "call-1", { amount: 5 })).rejects.toThrow("guarded twice");
  expect(JSON.stringify(await ledger.log())).not.toContain("succeeded");
  expect(paid()).toEqual([]);
});

test("OpenAI Agents: a tool with an output schema shows its refusal too", async () => {
  const { ledger, refund, paid } = await openDesk();
  const options = {
    ...openAiOptions("refund", refund),
    outputSchema: z.object({ id: z.string() }),
  };
  const tools = [ledger.guard(openAiTool(options), CLERK)];
  expect((await openAiTurn(tools, "call-1", { amount: 90 })).seen).toMatch(/req-\d+/);
  expect(paid()).toEqual([]);
});

test("LangChain: a guarded tool can be invoked directly, and the original is unchanged", async () => {
  const { ledger, refund } = await openDesk();
  const original = langChainTool(refund, { name: "refund", schema: Refund });
  const guarded = ledger.guard(original, CLERK);
  expect(await guarded.invoke({ amount: 5 })).toBe("refunded 5");
  await expect(guarded.invoke({ amount: 90 })).rejects.toThrow("needs approval");
  expect(await original.invoke({ amount: 90 })).toBe("refunded 90");
});
