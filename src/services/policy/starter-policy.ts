import { presetOpening } from "./preset-opening.js";

/** The policy that `init` leaves: it applies as it stands, and shows the format in one screen. */
export function starterPolicy(owner: string): string {
  const { person, opening } = presetOpening(owner);
  // A person and an agent cannot share an id.
  const agent = owner === "assistant" ? "helper" : "assistant";
  return `${opening}
# What an agent could be granted. Whatever is not granted below is blocked.
# Risk: R0 observes, R1 drafts, R2 reversible change, R3 material effect, R4 prohibited.
actions:
  file.read: { title: read files, risk: R0 }
  file.write: { title: edit files, risk: R2, recovery: restore the file from version control }
  email.send:
    title: send email
    risk: R3
    args: { to: "string[]", subject: text, body: text }

agents:
  ${agent}:
    owner: ${person}
    purpose: Help with this project.
    files: [AGENTS.md] # Its authority is written into this file, and kept true.

# Standing authority: "allow" needs no approval, and "ask" needs one each time.
mandates:
  everyday:
    agent: ${agent}
    purpose: Keep the documentation current.
    grants:
      read: { allow: file.read }
      docs: { allow: file.write, resource: "docs/**" } # * stays in one folder, ** goes deeper.
      mail: { ask: email.send }

# Prohibitions beat every grant and every approval.
never:
  - { action: "file.*", resource: ["**/.env", "**/.env.*"] }
`;
}
