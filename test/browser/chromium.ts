import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";

const NAMES = ["chromium", "chromium-browser", "google-chrome"];

/** A name that leads to this machine, and that a browser does not take for a secure context. */
export const INSECURE_HOST = "insecure.test";

export function launchChromium() {
  const onPath = (process.env.PATH ?? "")
    .split(delimiter)
    .flatMap((folder) => NAMES.map((name) => join(folder, name)));
  const executablePath = process.env.GRANTBOOK_CHROMIUM || onPath.find(existsSync);
  if (!executablePath) throw new Error("Install chromium, or set GRANTBOOK_CHROMIUM to its path.");
  return chromium.launch({
    executablePath,
    args: [
      "--disable-gpu",
      "--disable-quic",
      `--host-resolver-rules=MAP ${INSECURE_HOST} 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1`,
    ],
  });
}
