import { describe } from "vitest";
import { conformance } from "./conformance.js";
import { moves } from "./moves.js";
import { newSqliteUrl } from "./support.js";

conformance(newSqliteUrl);
describe("to another file", () => moves(newSqliteUrl, newSqliteUrl));
