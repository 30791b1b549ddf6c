import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { drift } from "../../src/services/drift/drift.js";
import { unwrap } from "../../src/services/result.js";
import { runCli, temporaryPlace } from "../support/company.js";

export const POLICY = `
people:
  ines: { name: Ines Kowal, admin: true }
actions:
  contact.read: { title: read contacts, risk: R0 }
  contact.update: { title: update contacts, risk: R2, recovery: restore them }
  contact.delete: { title: delete contacts, risk: R3 }
  email.send: { title: send email, risk: R3 }
  post.publish: { title: publish blog posts, risk: R3 }
  payment.refund: { title: refund payments, risk: R3, args: { amount: number } }
  git.push: { title: push commits, risk: R2, recovery: revert, commands: [git push] }
  staff.hire: { title: hire staff, risk: R4 }
agents:
  chief: { name: Cleo, owner: ines }
  ops:
    name: Otto
    owner: ines
    reports_to: chief
    files: [AGENTS.md]
    scan: ["skills/**"]
    never: [{ action: contact.update, resource: "contacts/board-*" }]
  writer: { name: Wren, owner: ines, files: [writer/CLAUDE.md] }
retired:
  - { phrase: release code, instead: use grantbook approve }
mandates:
  daily:
    agent: ops
    grants:
      contacts: { allow: [contact.read, contact.update], resource: "contacts/*" }
      push: { allow: git.push }
      guarded: { ask: git.push, resource: origin/main }
      mail: { ask: email.send }
  refunds:
    agent: ops
    until: 2099-01-01
    budgets:
      daily: { actions: payment.refund, sum: amount, max: 500, per: day }
    grants:
      small: { allow: payment.refund, when: { amount: { max: 100 } }, otherwise: ask }
`;

export function write(dir, files) {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(dir, name)), { recursive: true });
    const isRaw = typeof content === "string" || Buffer.isBuffer(content);
    writeFileSync(join(dir, name), isRaw ? content : JSON.stringify(content, null, 2));
  }
}

/** A folder with these files and no ledger. */
export function folderWith(files) {
  const place = temporaryPlace();
  write(place.dir, files);
  return {
    ...place,
    drift: (options) => unwrap(drift(place, options)),
    cli: (...words) => runCli(place, words),
  };
}

/** Everything that is said of the text, in a few words each. */
export const summary = ({ findings, notes }) =>
  [...findings, ...notes]
    .filter(({ kind }) => kind !== "stale_block")
    .map(({ severity, kind, action }) => `${severity} ${kind} ${action ?? ""}`.trim())
    .join("; ");
