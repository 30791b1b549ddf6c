/** One run of one program, as its entry in a table of programs sees it. */
import { ACTION, type Counts, type Intent, type Touch } from "../tools/intent.js";
import { isWithin, joined, normal, UNKNOWN } from "../tools/paths.js";
import type { Expander } from "./expansion.js";

export interface Context {
  /** What arrives on standard input. */
  readonly input: string;
  /** The words only look like a command, among the arguments of a program that may run them. */
  readonly isGuess: boolean;
}

export interface Shell extends Expander {
  readonly intents: Intent[];
  /** What earlier commands of the same call will have made: folders, links, git's branch and index. */
  readonly made: {
    folders: Set<string>;
    links: Map<string, string>;
    branch?: string;
    index?: true;
  };
  /** These two give what is printed. */
  command(words: readonly string[], context: Context): string;
  script(text: string, context: Context): string;
  define(name: string, script: string): void;
}

export type Program = (run: Invocation) => void;

interface Nested extends Partial<Context> {
  readonly cwd?: string | undefined;
  /** `$1` and on. */
  readonly args?: readonly string[];
}

/** No binding stands in for these, even where the catalogue has no action for them. */
const NEVER_HIDDEN: readonly string[] = [ACTION.forcePush, ACTION.destroy, ACTION.opaque];
const MAX_PATH = 4096;

export class Invocation {
  output = UNKNOWN;
  /** The catalogue has an action of its own for this command. */
  isBound = false;

  constructor(
    readonly shell: Shell,
    readonly name: string,
    readonly args: readonly string[],
    public cwd: string,
    readonly context: Context,
  ) {}

  private get origin() {
    const counts: Counts | undefined =
      this.isBound || this.context.isGuess ? "unless_allowed" : undefined;
    return { via: this.resource, counts };
  }

  /** The program's name, unless it is too odd to be kept for good. */
  get resource(): string | undefined {
    return /^[\w.+[-]{1,64}$/.test(this.name) ? this.name : undefined;
  }

  act(action: string, resource?: string): void {
    if (action === ACTION.run && this.isBound) return;
    const { via, counts } = this.origin;
    const isKept = NEVER_HIDDEN.includes(action) && !this.context.isGuess;
    this.shell.intents.push({ action, resource, via, counts: isKept ? undefined : counts });
  }

  /** An unknown word could make it this action. */
  mayAct(action: string): void {
    this.shell.intents.push({ action, counts: "unless_allowed", isDoubtful: true });
  }

  path(word: string): string {
    return joined(this.cwd, word);
  }

  kindOf(word: string): "file" | "folder" | undefined {
    const { made, world } = this.shell;
    const path = this.path(word);
    return made.folders.has(normal(path)) ? "folder" : world.disk.kind(path);
  }

  touch(kind: Touch["kind"], word: string, details: Partial<Touch> = {}): void {
    if (word === "" || word === "-") return;
    const { intents, made } = this.shell;
    const whole = this.path(word);
    const touch = {
      ...this.origin,
      ...details,
      kind,
      path: whole.length > MAX_PATH ? UNKNOWN : whole,
    };
    this.shell.spend(2 + made.links.size + touch.path.length / 64);
    intents.push(touch);
    let path = normal(touch.path);
    for (const [link, target] of [...made.links].reverse()) {
      if (!isWithin(path, link) || (kind === "delete" && path === link)) continue;
      path = normal(target + path.slice(link.length));
      intents.push({ ...touch, path });
    }
  }

  /** Another process: nothing that it changes in the shell lasts. */
  private nested({ cwd = ".", args, ...context }: Nested, follow: (context: Context) => string) {
    const { shell } = this;
    const before = shell.state;
    const variables = args ? new Map(before.variables).set("@", args) : before.variables;
    this.touch("name", cwd);
    shell.state = { variables, folders: [cwd === "." ? this.cwd : this.path(cwd)], ifFailed: [] };
    const output = follow({ ...this.context, ...context });
    shell.state = before;
    return output;
  }

  command(words: readonly string[], nested: Nested = {}): string {
    return this.nested(nested, (context) => this.shell.command(words, context));
  }

  script(text: string, nested: Nested = {}): string {
    return this.nested(nested, (context) => this.shell.script(text, context));
  }
}

/** A table from lists of names to entries, as one map. */
export const byName = <A>(table: Readonly<Record<string, A>>): Map<string, A> =>
  new Map(
    Object.entries(table).flatMap(([names, entry]) =>
      names.split(/\s+/).map((name): [string, A] => [name, entry]),
    ),
  );
