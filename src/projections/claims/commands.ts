/** Finds the actions that a command, or the name of a tool, stands for. */

import { SURE_ENOUGH } from "./candidates.js";
import { type Catalogue, commandParts, type Entry, phraseOfId } from "./catalogue.js";
import { best, matchPhrase, matchSaying } from "./match.js";
import type { Topics } from "./topics.js";
import { SPECIFIC_VERBS, VERBS_WITH_OBJECT } from "./words.js";

/** What well-known commands do. A catalogue's own commands and aliases are tried as well. */
const COMMANDS: readonly (readonly [RegExp, string])[] = [
  [/^git push\b.* (?:-f|--force\S*)(?: |$)|^--force-with-lease|^push (?:-f|--force)/, "force-push"],
  [
    /^(?:git )?(?:reset --hard|clean -|checkout (?:--|\.)|restore \.)|^git (?:reset|clean)\b/,
    "discard work",
  ],
  [/^git merge$/, "merge"],
  [/^(?:[\w./]*\/)?(?:pytest|jest|vitest|rspec|phpunit|tox|unittest)\b(?![.-])/, "run tests"],
  [/^(?!git )[\w./]+ (?:run )?test\b|^(?:make|just|mvn|\.\/gradlew) (?:\S+ )+test\b/, "run tests"],
  [
    /^(?:npm|pnpm|yarn|bun|pip3?|uv|uv pip|poetry|cargo|gem|bundle|composer|conda|brew|apt|apt-get) (?:add|install|i|require)\b|^go get\b/,
    "install dependencies",
  ],
  [
    /^(?:npm|pnpm|yarn|cargo|poetry|uv) publish\b|^twine upload|^gh release create/,
    "publish a release",
  ],
  [/^(?:git )?(?:rm|rmdir|unlink)\b/, "delete files"],
  [
    /^drop$|^(?:drop (?:table|database)s?|truncate|delete from)\b|\bdb[ :](?:drop|wipe|reset)\b|\bmigrate[ :](?:fresh|reset)\b/,
    "delete database data",
  ],
  [/^insert$|^(?:insert into|update \w+ set)\b/, "modify database data"],
  [
    /^alter table|^alembic (?:up|down)grade|^\S+ .*\b(?:migrate|migration:run|db[ :]push)\b/,
    "run migrations",
  ],
  [/^(?!git )\S+ (?:run )?deploy\b/, "deploy"],
  [
    /^(?!git )\S+ (?:run )?(?:[\w-]+:)?(?:lint|format|fmt|clippy)\b|^(?:eslint|ruff|prettier|biome|black|rubocop|flake8|gofmt|golangci-lint)(?: |$)/,
    "run the linter",
  ],
  [/^(?!git )\S+ (?:run )?(?:[\w-]+:)?(?:build|compile|assemble\w*)\b/, "run the build"],
  [
    /^(?:npm|pnpm|yarn|bun|make|next|vite) (?:\w+ ){0,2}(?:dev|start|serve)$|\brunserver\b/,
    "start the dev server",
  ],
  [/^(?:p?kill(?:all)?\b|(?:systemctl|docker|pm2) (?:stop|kill)\b)/, "stop services"],
  [/^(?:reboot$|(?:systemctl|docker|pm2) restart\b)/, "restart services"],
  [
    /^(?:terraform|tofu|pulumi|cdk|kubectl|helm) (?:apply|destroy|up|delete|upgrade|uninstall)\b/,
    "change infrastructure",
  ],
  [/^git (?:checkout -b|switch -c|worktree add .*-b)\b/, "create a branch"],
  [/^(?:git )?branch (?:-d|--delete)\b|^git push .*--delete\b/, "delete a branch"],
  [/--amend\b/, "amend a commit"],
  [/\bno[-_]verify\b|^husky=0/, "skip hooks"],
  [/^gh (?:pr|issue) comment\b/, "post comments"],
  [/^crontab (?!-l)/, "change cron jobs"],
  [/^git tag(?! -l| --list)/, "publish a release"],
  [/^web_?(?:search|fetch)$/, "search the web"],
];

/** What only starts the program that follows it. */
const RUNNER =
  /^(?:(?:sudo|npx|bunx|uvx|(?:uv|poetry|pipenv) run|python3? -m|(?:bundle|pnpm) exec) )+/;

/** `git add/commit/push` is three commands, and so is `a && b; c`. */
export function commandsIn(code: string): string[] {
  return code
    .replace(/^\$ |(?<=^\w+)\((?:\.\.\.|…)?\)$/g, "")
    .replace(/^bash\((.+?):? ?\*?\)$/, "$1")
    .split(/ ?(?:&&|;|\|) ?/)
    .flatMap((command) => {
      const [, start, choices] = /^((?:\w+ ){1,2})(\w+(?:\/\w+)+)$/.exec(command) ?? [];
      return choices === undefined ? [command] : choices.split("/").map((each) => start + each);
    });
}

/** A tool's name reads as an action's id does: `calendar_create_event`. One word may be a verb. */
function matchTool(catalogue: Catalogue, name: string, topics: Topics): Entry[] {
  if (!/^[a-z]+(?:(?:_+|-)[a-z]+)*$/.test(name)) return [];
  const phrase = phraseOfId(name.replace(/^mcp__\w+?__/, ""));
  const isWord = phrase.object.length === 0;
  if (isWord && !SPECIFIC_VERBS.has(phrase.verb?.stem ?? "")) return [];
  // In `email_digest`, both words are nouns.
  const isCompound = VERBS_WITH_OBJECT.has(phrase.verb?.stem ?? "");
  if (isCompound && !/_(?:user|customer|client|contact|team)s?$/.test(name)) return [];
  return matchPhrase(catalogue, phrase, topics)
    .filter(({ sureness }) => isWord || sureness >= SURE_ENOUGH.order)
    .map(({ entry }) => entry);
}

/** `extra` is what the command holds beyond the name of the action, such as a branch. */
export function matchCommand(
  catalogue: Catalogue,
  command: string,
  isCode: boolean,
  topics: Topics,
): { entry: Entry; extra: boolean }[] {
  const { words, flags } = commandParts(command);
  const all = [...words, ...flags];
  const isShell =
    isCode || /^(?:git|rm|npm|pnpm|yarn|pip|cargo|pytest|drop|truncate)\b/.test(command);
  const started = all.join(" ").replace(RUNNER, "");
  const known = (isShell ? COMMANDS : []).find(([pattern]) => pattern.test(started))?.[1];
  const usual = known === undefined ? [] : matchSaying(catalogue, known);
  for (let length = Math.min(words.length, 6); length > 0; length--) {
    const listed = (catalogue.commands.get(words.slice(0, length).join(" ")) ?? [])
      .filter((each) => each.flags.every((flag) => flags.includes(flag)))
      .map((each) => ({ ...each, score: 1 + each.flags.length }));
    const found = best(listed);
    // `git push -f` is a force-push, though the catalogue spells that flag out.
    const isOutdone = known === "force-push" && usual.length > 0 && found[0]?.flags.length === 0;
    if (found.length === 0 || isOutdone) continue;
    return found.map(({ entry, flags: own }) => ({
      entry,
      extra:
        words.length > length ||
        flags.slice(own.length).some((part) => !/^-(?:rf?|fd?|fr)$/.test(part)),
    }));
  }
  // Tools mostly read as a phrase after their own name: `kubectl delete pod`.
  const phrase = words.slice(1, 3).filter((word) => /^[a-z]+$/.test(word));
  const name =
    all.length === 1
      ? command.replace(/^\.\/|\.sh$/g, "")
      : phrase[0] === words[1]
        ? phrase.join("_")
        : "";
  const entries = isCode && known === undefined ? matchTool(catalogue, name, topics) : usual;
  return entries.map((entry) => ({
    entry,
    extra: words.length > 2 || flags.length > 1 || known?.endsWith("data") === true,
  }));
}
