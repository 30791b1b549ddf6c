/** Times the commands given on standard input. `ROUND` in a command's own input is its round. */
import { readFileSync } from "node:fs";
import { node, race } from "./measure.js";

const { place, rounds, commands } = JSON.parse(readFileSync(0, "utf8"));

const contestants = Object.entries(commands).map(([name, { words, input = "", where = place }]) => [
  name,
  (round) => {
    const { stdout } = node(where, words, { input: input.replace("ROUND", round) });
    // A hook exits 0 when it refuses.
    if (stdout.includes("permissionDecision")) throw new Error(`${name} was refused: ${stdout}`);
  },
]);

console.log(JSON.stringify(await race(rounds, Object.fromEntries(contestants))));
