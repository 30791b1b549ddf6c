import * as E from "fp-ts/lib/Either.js";
import type { Project } from "../project/project.js";
import type { FileReport } from "./instruction-files.js";

/** Never fails, since the change already stands. The Markdown parser loads only now. */
export async function syncAfterChange(project: Project): Promise<readonly FileReport[]> {
  const { sync } = await import("./sync.js");
  const reports = await sync(project)();
  return E.isRight(reports)
    ? reports.right
    : [{ agent: "*", file: "*", status: "failed", message: reports.left.message }];
}
