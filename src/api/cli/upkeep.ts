import { upkeep } from "../../services/operations/upkeep.js";
import type { Project } from "../../services/project/project.js";
import { type Result, unwrap } from "../../services/result.js";

/** Without a server's jobs, the commands that agents run see to the ledger afterwards. */
export async function withUpkeep<A>(project: Project, work: Result<A>): Promise<A> {
  const answer = await unwrap(work);
  await upkeep(project)();
  return answer;
}
