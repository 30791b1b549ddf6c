/** What an agent asks beside the gate. It is apart from `Gateway`, since no hook needs to load it. */
import type { EscalationView } from "../../projections/escalations.js";
import type { RequestView } from "../../projections/outcomes/requests.js";
import { type Escalated, type EscalateOptions, escalate } from "../escalations/escalate.js";
import { findEscalation } from "../escalations/escalations.js";
import { findRequest } from "../people/approvals.js";
import type { Project } from "../project/project.js";
import { unwrap } from "../result.js";

export interface Enquiries {
  request(id: string): Promise<RequestView>;
  escalate(options: EscalateOptions): Promise<Escalated>;
  escalation(id: string): Promise<EscalationView>;
}

export const localEnquiries = (project: Project): Enquiries => ({
  request: (id) => unwrap(findRequest(project.log, id)),
  escalate: (options) => unwrap(escalate(project, options)),
  escalation: (id) => unwrap(findEscalation(project.log, id)),
});
