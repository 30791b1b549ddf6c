/** Compiled, and never run. */
import { tool as langChainTool } from "@langchain/core/tools";
import { ToolNode } from "@langchain/langgraph/prebuilt";
import { Agent, tool as openAiTool } from "@openai/agents-core";
import { generateText, type LanguageModel, tool as vercelTool } from "ai";
import { expectTypeOf } from "vitest";
import { z } from "zod";
import type { Ledger } from "../../src/api/library.js";

declare const ledger: Ledger;
declare const model: LanguageModel;

const agent = "clerk";
const schema = z.object({ amount: z.number() });
const execute = async ({ amount }: { amount: number }) => ({ id: `r-${amount}` });

const vercel = vercelTool({ inputSchema: schema, execute });
expectTypeOf(ledger.guard(vercel, { agent })).toEqualTypeOf(vercel);
const tools = await ledger.allowedTools({ refund: vercel }, { agent });
await generateText({ model, tools, prompt: "" });

const options = { name: "refund", description: "", parameters: schema, execute };
const openAi = openAiTool(options);
expectTypeOf(ledger.guard(openAi, { agent })).toEqualTypeOf(openAi);
new Agent({ name: agent, tools: await ledger.allowedTools([openAi], { agent }) });
openAiTool(ledger.guard(options, { agent }));

const langChain = langChainTool(execute, { name: "refund", schema });
expectTypeOf(ledger.guard(langChain, { agent })).toEqualTypeOf(langChain);
new ToolNode(await ledger.allowedTools([langChain], { agent }));

const pay = ledger.guard((order: string, amount: number) => order.length + amount, {
  agent,
  operation: (order, amount) => ({ key: order.trim(), args: { amount: amount.toFixed() } }),
  readback: (_, result) => result?.toFixed(),
});
expectTypeOf(pay).toEqualTypeOf<(order: string, amount: number) => Promise<number>>();
