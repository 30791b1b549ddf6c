/** People and agent cards. */

import { fold } from "../../gate/pattern.js";
import { entryOf } from "../../memo.js";
import { listed, quoted, shortened } from "../../text.js";
import type { Agent } from "../policy.js";
import type { Path } from "./damage.js";
import { trapIn } from "./patterns.js";
import type { Review } from "./review.js";

const HOST_FOLDERS = ["~/.claude/", "~/.codex/", "~/.gemini/", "~/.openclaw/"];

const FILE_TRAPS = [
  [
    /^([\\/]|[a-z][a-z\d+.-]*:)/i,
    "This path is absolute. Write it relative to the policy's folder.",
  ],
  [
    /(^|[\\/])\.\.[\\/]/,
    'With ".." a path can leave the project. Name a file inside it, directly.',
  ],
  [/\\/, "A backslash separates folders only on Windows. Write / instead."],
  // biome-ignore lint/suspicious/noControlCharactersInRegex: they are what is being refused
  [/[*\0-\x1f\x7f]/, "This must be the plain path of one file. List each file by name."],
  [/(?<!\.mdc?)$/i, "An identity is written only into Markdown. Name a .md or .mdc file."],
] as const;

function fileFault(file: string): string | undefined {
  if (file.startsWith("~") && !HOST_FOLDERS.some((folder) => file.startsWith(folder))) {
    return `Outside the project, only files in ${listed(HOST_FOLDERS, "or")} can be written. Name one there, or in the project.`;
  }
  return trapIn(file, FILE_TRAPS);
}

export function checkAgent(review: Review, id: string, agent: Agent): void {
  const path = ["agents", id];
  if (review.policy.people.has(id)) {
    const message = `${quoted(id)} is both a person and an agent, so the log could not tell them apart. Rename one.`;
    review.report(path, message, true);
  }
  review.refer([...path, "owner"], agent.owner, "people");
  review.refer([...path, "deputy"], agent.deputy, "people");
  review.refer([...path, "reports_to"], agent.reports_to, "agents", "people");
  for (const [index, file] of (agent.files ?? []).entries()) {
    const fault = fileFault(file);
    if (fault !== undefined) review.report([...path, "files", `${index}`], fault);
  }
  for (const [index, { actions }] of (agent.ungated_routes ?? []).entries()) {
    review.select([...path, "ungated_routes", `${index}`, "actions"], actions);
  }
}

export function checkReportingLines(review: Review): void {
  const { agents } = review.policy;
  const seen = new Set<string>();
  for (const start of agents.keys()) {
    const line: string[] = [];
    let id: string | undefined = start;
    for (; id !== undefined && !seen.has(id); id = agents.get(id)?.reports_to) {
      seen.add(id);
      line.push(id);
    }
    if (id === undefined || !line.includes(id)) continue;
    const circle = shortened([...line.slice(line.indexOf(id)), id].join(" → "), 200);
    const message = `The reporting line runs in a circle: ${circle}. Let one of them report to a person.`;
    review.report(["agents", id, "reports_to"], message);
  }
}

/** Domains are declared nowhere, so two spellings of one would silently be two domains. */
export function checkDomains(review: Review): void {
  const spellings = new Map<string, string>();
  const check = (path: Path, domain: string) => {
    const first = entryOf(spellings, fold(domain).replace(/[._-]/g, ""), () => domain);
    if (first === domain) return;
    const cause = `The domain ${quoted(domain)} is spelt ${quoted(first)} elsewhere.`;
    review.report(path, `${cause} Use one spelling throughout.`);
  };
  for (const section of ["people", "agents"] as const) {
    for (const [id, { domains = [] }] of review.policy[section]) {
      for (const [index, domain] of domains.entries())
        check([section, id, "domains", `${index}`], domain);
    }
  }
  for (const [id, { domain }] of review.policy.actions) {
    if (domain !== undefined) check(["actions", id, "domain"], domain);
  }
}

export function checkAdmins(review: Review): void {
  const { people } = review.policy;
  if ([...people.values()].some(({ admin }) => admin)) return;
  const [first = "admin"] = people.keys();
  const isKnown = [...people.keys()].every((id) => review.isSound("people", id, "admin"));
  // An id that the policy lacks is sound only if no entry was lost.
  if (!isKnown || !review.isSound("people", "")) return;
  review.report(
    ["people", first, "admin"],
    'Nobody is an admin, so nobody could change this policy again. Give someone under "people" admin: true.',
  );
}
