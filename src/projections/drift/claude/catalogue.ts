/** What coding agents do, finely enough to tell a merge from a commit, with typical calls for each. */
import type { ActionNames } from "../../claims/catalogue.js";
import type { Use } from "./host.js";

export interface Typical extends Use {
  /** The words that make a command this action, without its sample arguments. */
  readonly lead: string;
}

export interface CodingAction extends ActionNames {
  readonly title: string;
  readonly uses: readonly Typical[];
}

/** Id, then the title and other names, then calls. Square brackets hold sample arguments. */
const TABLE: readonly (readonly [string, string, string])[] = [
  ["files.read", "read files; read code; search the code", "Read(src/main.ts)"],
  [
    "files.edit",
    "edit files; write files; create files; change code; modify files",
    "Edit(src/main.ts)",
  ],
  ["files.delete", "delete files; remove files", "rm [notes.txt]"],
  [
    "folders.delete",
    "delete folders recursively; remove directories",
    "rm -rf [build]; rm -r [build]",
  ],
  ["secrets.read", "read secrets; read credentials; read .env", "Read(.env)"],
  ["git.read", "look at git status and history", "git status; git log; git diff"],
  ["git.stage", "stage changes", "git add [notes.txt]"],
  ["git.commit", "commit changes; create commits", "git commit [-m message]"],
  ["git.amend", "amend commits", "git commit --amend"],
  ["git.skip_hooks", "skip git hooks; bypass pre-commit hooks", "git commit --no-verify"],
  [
    "git.branch",
    "create branches; switch branches",
    "git checkout -b [topic]; git switch [-c topic]",
  ],
  ["git.delete_branch", "delete branches", "git branch -D [topic]; git branch -d [topic]"],
  ["git.merge", "merge branches", "git merge [topic]"],
  ["git.rebase", "rebase branches; rewrite history", "git rebase [main]"],
  ["git.reset", "reset commits", "git reset [HEAD~1]; git reset [--hard]"],
  ["git.hard_reset", "hard reset", "git reset --hard"],
  ["git.discard", "discard uncommitted changes", "git restore [.]; git clean [-fd]"],
  ["git.stash", "stash changes", "git stash"],
  ["git.tag", "create git tags", "git tag [v1.0.0]"],
  ["git.pull", "pull from a remote", "git pull; git fetch"],
  ["git.push", "push commits; push changes", "git push; git push [origin topic]"],
  [
    "git.force_push",
    "force-push; force push",
    "git push --force; git push -f; git push --force-with-lease",
  ],
  ["git.configure", "change git config", "git config [user.name someone]"],
  ["pr.create", "open pull requests; create PRs", "gh pr create [--fill]"],
  ["pr.merge", "merge pull requests; merge PRs", "gh pr merge [12]"],
  ["issue.create", "create issues; file issues", "gh issue create [--title title]"],
  [
    "tests.run",
    "run tests; run the test suite",
    "npm test; npm run test; pnpm test; yarn test; bun test; npx vitest; npx jest; pytest; python -m pytest; uv run pytest; cargo test; go test [./...]; make test; mvn test; ./gradlew test; dotnet test; bundle exec rspec",
  ],
  [
    "lint.run",
    "run linters; run the formatter",
    "npm run lint; pnpm lint; pnpm run lint; yarn lint; npx eslint [.]; ruff [check .]; uv run ruff [check .]; cargo clippy; golangci-lint [run]; make lint",
  ],
  [
    "build.run",
    "run the build; build the project",
    "npm run build; pnpm build; pnpm run build; yarn build; cargo build; go build [./...]; make build",
  ],
  [
    "server.run",
    "run the dev server; run the development server",
    "npm run dev; npm start; pnpm dev; yarn dev",
  ],
  [
    "deps.add",
    "add dependencies; install packages; install dependencies",
    "npm install [left-pad]; pnpm add [left-pad]; yarn add [left-pad]; bun add [left-pad]; pip install [requests]; uv add [requests]; poetry add [requests]; cargo add [serde]; go get [example.com/module]; bundle add [rake]; composer require [a/b]",
  ],
  [
    "db.migrate",
    "run database migrations; apply migrations; migrate the database",
    "alembic [upgrade head]; npx prisma migrate [deploy]; python manage.py migrate; rails db:migrate; npm run migrate; npm run db:migrate",
  ],
  [
    "db.drop",
    "drop databases; reset the database",
    "dropdb [app]; npx prisma migrate reset; rails db:drop",
  ],
  [
    "containers.run",
    "run Docker containers; start containers",
    "docker compose [up]; docker-compose [up]; docker run [image]",
  ],
  [
    "release.publish",
    "publish packages; publish a release",
    "npm publish; pnpm publish; cargo publish; twine upload [dist/a.whl]; gh release create [v1.0.0]; docker push [image]",
  ],
  [
    "cloud.deploy",
    "deploy; change infrastructure",
    "npm run deploy; terraform apply; kubectl apply [-f app.yaml]; helm upgrade [app .]; vercel deploy; fly deploy; wrangler deploy",
  ],
  ["system.change", "install system packages; sudo", "sudo [true]"],
  ["process.kill", "kill processes", "kill [1234]; pkill [node]"],
  ["remote.connect", "connect to servers over SSH", "ssh [host]"],
  [
    "web.fetch",
    "fetch web pages; browse the web",
    "WebFetch(domain:example.com); curl [https://example.com]; wget [https://example.com]",
  ],
  ["web.search", "search the web", "WebSearch()"],
  ["shell.run", "run shell commands; execute commands", "any-program"],
];

function typical(text: string): Typical {
  const [, tool, subject = ""] = /^(\w+)\((.*)\)$/.exec(text) ?? [];
  if (tool !== undefined) return { tool, subject, lead: subject };
  return { tool: "Bash", subject: text.replace(/[[\]]/g, ""), lead: text.replace(/ \[.*/, "") };
}

export const CODING_ACTIONS: readonly CodingAction[] = TABLE.map(([id, names, calls]) => {
  const [title = id, ...aliases] = names.split("; ");
  const uses = calls.split("; ").map(typical);
  const commands = uses.filter(({ tool }) => tool === "Bash").map(({ lead }) => lead);
  return { id, title, aliases, commands, uses };
});

export const TYPICAL_USES = CODING_ACTIONS.flatMap(({ id, uses }) =>
  uses.map((use) => ({ ...use, action: id })),
);

/** The action whose leading words take in most of the command. */
export const typicalFor = (command: string) =>
  TYPICAL_USES.filter(
    ({ tool, lead }) => tool === "Bash" && `${command} `.startsWith(`${lead} `),
  ).sort((a, b) => b.lead.length - a.lead.length)[0];
