/** Tells an agent what it has not been told: its authority, and what became of its requests. */
import { rejected } from "../../domain/gate/notices.js";
import { askingActions, type Request, requestStatus } from "../../domain/state/request.js";
import { shortened, visible } from "../../domain/text.js";
import { requestId } from "../../domain/verdict.js";
import { sha256 } from "../../ledger/crypto.js";
import { epochOf, sessionNote, type Visit } from "./visit.js";

interface Told {
  readonly epoch: string;
  /** The hash of the prose. */
  readonly identity: string;
  readonly decided: readonly string[];
}

/** The rest wait for the next event. */
const DECISIONS_AT_ONCE = 3;

const CHANGED = "Your authority has changed. This replaces what you were told before.\n\n";

const bytesOf = (text: string) => Buffer.byteLength(text) + 2;

function decisionOn({ table: { authority }, event }: Visit, request: Request): string {
  const actions = shortened([...new Set(askingActions(request))].join(", "), 200);
  const origin = request.run === event.session ? "" : ", made outside this session,";
  const subject = `Request ${requestId(request.position)} for ${visible(actions)}${origin}`;
  return request.rejection
    ? `${subject} is decided. ${shortened(rejected(authority, request).message, 500)}`
    : `${subject} was approved, for one time. If you were waiting for it, retry the very same call.`;
}

/** Prose that is cut short could lose a restriction, so what cannot fit is left to be fetched. */
async function identityOf({ gateway: { remote }, table, agent, now }: Visit, room: number) {
  const { renderIdentity } = await import("../../projections/identity/identity.js");
  const fits = (text: string) => bytesOf(text) <= room;
  const hash = sha256(renderIdentity(table, agent.id, now));
  const text = renderIdentity(table, agent.id, now, { fits });
  const where = remote ? ` --server ${remote.url}` : "";
  const pointer = `You are agent ${agent.id}, and Grantbook gates your tools. Your authority is too long to give here: before you act, run \`grantbook identity ${agent.id}${where}\` and go by it.`;
  return { hash, text: fits(text) ? text.trimEnd() : pointer };
}

/** `remarks` and then the news, as paragraphs of at most `cap` bytes in all. */
export async function briefing(visit: Visit, remarks: readonly string[], cap: number) {
  const { table, event, now, requests } = visit;
  const note = sessionNote<Told>(visit, "told", event.subagent);
  // A session also starts again when its context has been cleared or compacted.
  const told = event.stage === "start" ? undefined : note.read();
  const decided = requests.flatMap((request) => {
    const status = requestStatus(table.authority, request, now);
    const name = `${request.position} ${status}`;
    const isKnown = told?.decided.includes(name) === true;
    return status === "approved" || status === "rejected" ? { request, name, isKnown } : [];
  });
  const fresh = decided.filter(({ isKnown }) => !isKnown).slice(-DECISIONS_AT_ONCE);
  const epoch = epochOf(visit);
  if (told?.epoch === epoch && fresh.length === 0) return remarks;

  const news = [...remarks, ...fresh.map(({ request }) => decisionOn(visit, request))];
  const preface = told ? CHANGED : "";
  const { hash, text } = await identityOf(visit, cap - bytesOf(news.join("\n\n") + preface));
  if (hash !== told?.identity) news.push(preface + text);
  const known = [...decided.filter(({ isKnown }) => isKnown), ...fresh].map(({ name }) => name);
  note.write({ epoch, identity: hash, decided: known });
  return news;
}
