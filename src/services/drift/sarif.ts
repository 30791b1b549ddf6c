/** The findings as SARIF 2.1.0, for code scanning. */
import { createHash } from "node:crypto";
import { isAbsolute, join } from "node:path";
import { pathToFileURL } from "node:url";
import { visible } from "../../domain/text.js";
import { VERSION } from "../../domain/version.js";
import { present } from "../../projections/collections.js";
import { describeSource, type Finding, KINDS } from "../../projections/drift/finding.js";
import { absolutePath } from "../files/replace-file.js";
import type { Drift } from "./drift.js";

/** SARIF reads square brackets as a link, and braces as a placeholder. */
const message = (text: string) => ({
  text: visible(text)
    .replace(/[\\[\]]/g, "\\$&")
    .replace(/[{}]/g, "$&$&"),
});

function locationOf(root: string, { file, line }: { file: string; line: number }) {
  const artifactLocation =
    isAbsolute(file) || file.startsWith("~/")
      ? { uri: pathToFileURL(absolutePath(root, file)).href }
      : {
          uri: file.toWellFormed().split("/").map(encodeURIComponent).join("/"),
          uriBaseId: "PROJECT",
        };
  return { physicalLocation: { artifactLocation, region: { startLine: line } } };
}

function resultOf(root: string, finding: Finding) {
  const { kind, severity, file, text, action, agent, rule, mend, accepted } = finding;
  const sentences = present([
    text && `"${text}"`,
    finding.message,
    describeSource(finding),
    mend.text && `To mend the text: ${mend.text}`,
    mend.policy && `To mend the rules: ${mend.policy}`,
  ]);
  // Without the line, so that an alert survives edits above it.
  const identity = createHash("sha256").update(JSON.stringify([kind, file, text, action, agent]));
  return {
    ruleId: kind,
    level: severity,
    message: message(sentences.join(" ")),
    locations: [locationOf(root, finding)],
    ...(rule && { relatedLocations: [locationOf(root, rule)] }),
    partialFingerprints: { "grantbook/v1": identity.digest("hex") },
    ...(accepted && { suppressions: [{ kind: "inSource", justification: visible(accepted) }] }),
  };
}

/** Notes are left out: they would be alerts with nothing to mend. */
export const sarifOf = ({ root, findings, accepted, caveats }: Drift) => ({
  $schema: "https://json.schemastore.org/sarif-2.1.0.json",
  version: "2.1.0",
  runs: [
    {
      tool: {
        driver: {
          name: "Grantbook",
          version: VERSION,
          rules: Object.entries(KINDS).map(([id, text]) => ({ id, shortDescription: { text } })),
        },
      },
      originalUriBaseIds: { PROJECT: { uri: pathToFileURL(join(root, "/")).href } },
      invocations: [
        {
          executionSuccessful: true,
          toolExecutionNotifications: caveats.map((each) => ({
            level: "note",
            message: message(each),
          })),
        },
      ],
      results: [...findings, ...accepted.filter(({ severity }) => severity !== "note")].map(
        (each) => resultOf(root, each),
      ),
    },
  ],
});
