import type { Command } from "commander";
import { approvalCommands } from "./approvals.js";
import { authorityCommands } from "./authority.js";
import { recoveryCommands, stopCommands } from "./control.js";
import { driftCommands } from "./drift.js";
import { escalationCommands } from "./escalations.js";
import { gateCommands } from "./gate.js";
import { historyCommands } from "./history.js";
import { hostCommands } from "./hosts.js";
import { importCommands } from "./import.js";
import { integrityCommands } from "./integrity.js";
import { jobCommands } from "./jobs.js";
import { mcpCommands } from "./mcp.js";
import { erasureCommands, executionCommands, settlingCommands } from "./operations.js";
import { peopleCommands } from "./people.js";
import { policyCommands } from "./policy.js";
import { projectCommands } from "./project.js";
import { reportCommands } from "./report.js";
import { reviewCommands } from "./review.js";
import { serveCommands } from "./serve.js";
import { storeCommands } from "./store.js";
import { trialsCommands } from "./trials.js";

const GROUPS: Record<string, readonly ((program: Command) => void)[]> = {
  "Set up:": [projectCommands, peopleCommands],
  "Change authority:": [policyCommands, trialsCommands, stopCommands],
  "Look up authority:": [authorityCommands],
  "Check the prose:": [driftCommands],
  "Enforce it where agents work:": [hostCommands, mcpCommands, importCommands],
  "Serve it to agents and people:": [serveCommands, jobCommands],
  "Act through the gate:": [gateCommands, executionCommands],
  "Decide and settle:": [approvalCommands, escalationCommands, settlingCommands],
  "Audit:": [historyCommands, reportCommands, reviewCommands, integrityCommands],
  "Look after the ledger:": [storeCommands, erasureCommands, recoveryCommands],
};

export function allCommands(program: Command): void {
  for (const [heading, groups] of Object.entries(GROUPS)) {
    program.commandsGroup(heading);
    for (const register of groups) register(program);
  }
}
