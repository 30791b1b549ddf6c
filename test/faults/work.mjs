/** One step of an agent's work and of an admin's. Each calls `tell` the moment it has an answer. */
import { join } from "node:path";
import { pathToFileURL } from "node:url";

export const { initLedger, openLedger } = await import(
  pathToFileURL(join(process.env.GRANTBOOK_TEST_BUILD, "library.js")).href
);

const TEXT = "A payload that spans several pages of the store. ".repeat(400);
const UNLOCK = { agent: "bot", action: "unlock" };

async function authorize(ledger, operation, tell) {
  const { verdict, reason, message, operationId, requestId } = await ledger.authorize(operation);
  if (reason === "ledger_fault") throw new Error(message);
  if (reason === "approval_required") tell(`asked ${requestId}`);
  if (verdict !== "allow") return { requestId };
  tell(`allowed ${operationId} ${operation.key ?? "unlock"}`);
  await ledger.finish(operationId, { status: "succeeded", result: TEXT });
  tell(`finished ${operationId}`);
  return {};
}

export const payment = (step, index) => ({
  agent: "bot",
  action: "pay",
  run: `run-${step}`,
  key: `key-${step}-${index}`,
  args: { amount: 1, memo: `${step} ${index} ${TEXT}` },
});

/** Four payments in a run that has room for three, and a try at whatever has been approved. */
export async function agentStep(ledger, step, tell) {
  const payments = [0, 1, 2, 3].map((index) => payment(step, index));
  const calls = [...payments, UNLOCK].map((operation) => authorize(ledger, operation, tell));
  const failure = (await Promise.allSettled(calls)).find(({ status }) => status === "rejected");
  if (failure) throw failure.reason;
}

export async function adminStep(ledger, dir, step, tell) {
  const admin = await ledger.signAs("ines");
  const { requestId } = await authorize(ledger, UNLOCK, tell);
  if (requestId) tell(`approved ${requestId} in ${(await admin.approve(requestId)).position}`);
  const { position, files } = await admin.apply({ file: join(dir, `${step % 2}.yaml`) });
  if (position) tell(`applied in ${position}`);
  const failed = files.find(({ status }) => status === "failed");
  if (failed) throw new Error(failed.message);
}
