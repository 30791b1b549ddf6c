/** Follows a script through its syntax tree, without running any of it. */
import {
  type AndOr,
  type For,
  forEachChild,
  type ParsedScript,
  parse,
  type Select,
  type SyntaxNode,
  type While,
} from "unbash";
import type { Table } from "../gate/table.js";
import { ACTION, type Intent, Refused, type World } from "../tools/intent.js";
import { isKnown, SOME, UNKNOWN } from "../tools/paths.js";
import { Commands } from "./commands.js";
import { expand } from "./expansion.js";
import type { Context, Shell } from "./invocation.js";
import { invoke } from "./programs.js";
import { redirect, simpleCommand, watchSubscripts } from "./simple-command.js";
import { assigned, either, type State, settled, startingState } from "./state.js";

const MAX_COMMAND_LENGTH = 1024 * 1024;
/** A step is about one word, or one node of the tree. */
const MAX_STEPS = 400_000;
const MAX_DEPTH = 200;

const PLAIN: Context = { input: UNKNOWN, isGuess: false };
const ASSIGNS = /^(?:\+\+|--|[-+*/%&|^]?=|<<=|>>=)$/;

class Walk implements Shell {
  readonly intents: Intent[] = [];
  readonly made = { folders: new Set<string>(), links: new Map<string, string>() };
  state: State;
  private context = PLAIN;
  private steps = 0;
  private depth = 0;
  /** Functions and aliases: every body that a name has been given. */
  private readonly definitions = new Map<string, Set<SyntaxNode>>();
  private readonly uncalled = new Set<SyntaxNode>();
  private readonly exits: State[] = [];
  private readonly running = new Set<SyntaxNode>();

  constructor(
    readonly world: World,
    private readonly bindings: Commands,
  ) {
    this.state = startingState(world);
  }

  spend(steps: number): void {
    this.steps += steps;
    if (this.steps > MAX_STEPS || this.depth > MAX_DEPTH) {
      throw new Refused("This command is too long or too deeply nested to be judged. Split it up.");
    }
  }

  /** Some hosts keep one shell between calls, so a function counts even if nothing calls it yet. */
  whole(text: string): Intent[] {
    this.intents.push({ kind: "name", path: this.world.cwd });
    this.script(text, PLAIN);
    for (const body of this.uncalled) this.apart(() => this.call(body, [UNKNOWN]));
    return this.intents;
  }

  script(text: string, context: Context): string {
    this.spend(1 + text.length / 64);
    // An unknown part of a script could hold any command.
    if (text.includes(UNKNOWN) && !context.isGuess) this.intents.push({ action: ACTION.opaque });
    return this.within(context, () => this.node(parse(text)));
  }

  command(words: readonly string[], context: Context): string {
    if (words.length === 0) return "";
    const before = this.state;
    if (/^(?:break|continue|return)$/.test(words[0] as string)) this.exits.push(before);
    const outcomes: State[] = [];
    const outputs = this.within(context, () =>
      before.folders.map((cwd) => {
        this.spend(words.reduce((steps, word) => steps + 1 + word.length / 256, 0));
        this.state = before.folders.length > 1 ? { ...before, folders: [cwd] } : before;
        const output = invoke(this, this.bindings, words, cwd, context);
        outcomes.push(this.state);
        return output;
      }),
    );
    // Whether a definition is in force is not tracked, so the program of that name counts too.
    for (const body of this.definitions.get(words[0] as string) ?? []) {
      this.state = before;
      this.within(context, () => this.call(body, words.slice(1)));
      outcomes.push(this.state);
      outputs.push(UNKNOWN);
    }
    this.state = outcomes.reduce(either);
    return new Set(outputs).size === 1 ? (outputs[0] as string) : UNKNOWN;
  }

  define(name: string, body: string | SyntaxNode): void {
    if (typeof body === "string") this.spend(body.length / 64);
    const node = typeof body === "string" ? parse(body) : body;
    this.definitions.set(name, (this.definitions.get(name) ?? new Set<SyntaxNode>()).add(node));
    this.uncalled.add(node);
  }

  substitute(script: ParsedScript | undefined): string {
    if (script !== undefined) return this.apart(() => this.node(script));
    this.intents.push({ action: ACTION.opaque });
    return UNKNOWN;
  }

  inspect(node: SyntaxNode): void {
    forEachChild(node, (child) => this.node(child));
  }

  private within<A>(context: Context, follow: () => A): A {
    const before = this.context;
    this.context = context;
    this.depth++;
    this.spend(1);
    const result = follow();
    this.depth--;
    this.context = before;
    return result;
  }

  private reading<A>(input: string, follow: () => A): A {
    return this.within({ ...this.context, input }, follow);
  }

  /** In a subshell. */
  private apart<A>(follow: () => A): A {
    const before = this.state;
    const result = follow();
    this.state = before;
    return result;
  }

  private perhaps(follow: () => unknown): void {
    const before = this.state;
    follow();
    this.spend(before.variables === this.state.variables ? 0 : before.variables.size / 16);
    this.state = either(before, this.state);
  }

  /** Until another round would teach nothing new. */
  private repeatedly(follow: () => unknown): void {
    for (let before: State | undefined; before !== this.state; ) {
      before = this.state;
      this.perhaps(follow);
    }
  }

  private set(name: string, values: readonly string[]): void {
    this.spend(this.state.variables.size / 32);
    this.state = assigned(this.state, name, values);
  }

  private call(body: SyntaxNode, args: readonly string[]): void {
    this.uncalled.delete(body);
    if (this.running.has(body)) {
      // An alias may name the program that it stands for; a function that calls itself may not.
      if (body.type !== "Script") this.intents.push({ action: ACTION.opaque });
      return;
    }
    this.running.add(body);
    const outer = this.state.variables.get("@") ?? [UNKNOWN];
    this.set("@", args);
    this.body(body);
    this.set("@", outer);
    this.running.delete(body);
  }

  private chain({ commands, operators }: AndOr): string {
    const moves = (node: SyntaxNode) => node.type === "Command" && node.name?.text === "cd";
    let stopped: State | undefined;
    let output = UNKNOWN;
    for (const [index, command] of commands.entries()) {
      const skipped = operators[index - 1] === "||" ? stopped : undefined;
      if (skipped) this.state = skipped;
      output = this.node(command);
      if (skipped) this.state = either(skipped, this.state);
      // A `cd` into a folder that is there does not fail, so `&&` does not stop at it.
      const goesOn =
        operators[index] === "&&" && moves(command) && this.state.ifFailed.length === 0;
      if (!goesOn) stopped = stopped ? either(stopped, this.state) : settled(this.state);
      this.state = { ...this.state, ifFailed: [] };
    }
    this.state = stopped as State;
    return commands.slice(0, -1).every(moves) ? output : UNKNOWN;
  }

  /** A loop's round or a function, which `break`, `continue` or `return` may cut short. */
  private body(node: SyntaxNode): void {
    const known = this.exits.length;
    this.node(node);
    for (const state of this.exits.slice(known)) this.state = either(this.state, state);
    this.spend(this.exits.length - known);
  }

  private forEach({ name, wordlist, body }: For | Select): void {
    const values = wordlist?.flatMap((word) => expand(this, word)) ?? this.state.variables.get("@");
    // Any round may be the last.
    let ended = this.state;
    for (const value of values?.length ? values : [UNKNOWN]) {
      this.set(name.value, [value]);
      if (isKnown(value)) this.body(body);
      else this.repeatedly(() => this.body(body));
      ended = either(ended, this.state);
    }
    this.state = ended;
  }

  /** `while read` takes one line in each round. */
  private loop({ clause, body }: While): void {
    const lines = this.context.input.split("\n").filter(Boolean);
    for (const line of lines.length > 0 ? lines : [UNKNOWN]) {
      this.repeatedly(() => {
        this.reading(line, () => this.node(clause));
        this.reading(UNKNOWN, () => this.body(body));
      });
    }
  }

  private node(node: SyntaxNode): string {
    return this.within(this.context, () => this.follow(node) ?? UNKNOWN);
  }

  private follow(node: SyntaxNode): string | undefined {
    switch (node.type) {
      case "Script":
      case "CompoundList": {
        if ("errors" in node && node.errors?.length && !this.context.isGuess) {
          this.intents.push({ action: ACTION.opaque });
        }
        const outputs = node.commands.map((each) => this.node(each));
        return outputs.length === 1 ? outputs[0] : undefined;
      }
      case "Statement": {
        if (node.background) return this.apart(() => this.node(node.command));
        const output = this.node(node.command);
        this.state = settled(this.state);
        return output;
      }
      case "Command":
        return simpleCommand(this, node, this.context);
      case "Pipeline":
        return node.commands.reduce((input, each, index, all) => {
          const follow = () => this.reading(input, () => this.node(each));
          if (index < all.length - 1) return this.apart(follow);
          // zsh runs the last command in the shell itself.
          const before = this.state;
          const output = follow();
          this.state = all.length === 1 ? settled(this.state) : either(before, this.state);
          return output;
        }, this.context.input);
      case "AndOr":
        return this.chain(node);
      case "Subshell":
      case "Coproc":
        return this.apart(() => this.node(node.body));
      case "Redirected":
        return this.reading(redirect(this, node.redirects, this.context), () =>
          this.node(node.command),
        );
      case "If":
      case "Elif":
        this.node(node.clause);
        for (const branch of node.type === "If"
          ? [node.then, ...node.elif, node.else]
          : [node.then]) {
          if (branch !== undefined) this.perhaps(() => this.node(branch));
        }
        break;
      case "CaseItem":
        this.perhaps(() => this.inspect(node));
        break;
      case "For":
      case "Select":
        this.forEach(node);
        break;
      case "While":
        this.loop(node);
        break;
      case "ArithmeticFor":
        if (node.initialize !== undefined) this.node(node.initialize);
        this.repeatedly(() => this.inspect(node));
        break;
      case "Function":
        this.define(node.name.value, node.body);
        break;
      case "CommandExpansion":
      case "ProcessSubstitution":
      case "ArithmeticCommandExpansion":
        return this.substitute(node.script);
      case "ArithmeticBinary":
      case "ArithmeticUnary": {
        const target = node.type === "ArithmeticUnary" ? node.operand : node.left;
        this.inspect(node);
        if (ASSIGNS.test(node.operator) && target.type === "ArithmeticWord")
          this.set(target.value, [SOME]);
        break;
      }
      case "ArithmeticWord":
        watchSubscripts(this, this.state.variables.get(node.value.replace(/^\$/, "")) ?? []);
        this.inspect(node);
        break;
      case "Transform":
        // `${name@P}` expands the value as a prompt, substitutions included.
        if (node.operand.text === "P") this.intents.push({ action: ACTION.opaque });
        break;
      default:
        this.inspect(node);
    }
    return undefined;
  }
}

export function shellIntents(table: Table, world: World, command: string): Intent[] {
  if (command.length > MAX_COMMAND_LENGTH) {
    throw new Refused("A command is limited to 1,048,576 characters. Split it up.");
  }
  const bindings = new Commands(
    table.catalogue().map(({ id, definition }) => [id, definition.commands ?? []]),
  );
  return new Walk(world, bindings).whole(command);
}
