/** Commands that are known by their leading words alone. `a|b` stands for either word. */
import { ACTION } from "../tools/intent.js";
import { isKnown } from "../tools/paths.js";
import { Commands } from "./commands.js";
import { wordsOf } from "./options.js";

const TABLE = {
  [ACTION.tests]: `npm|pnpm|yarn|bun test|t, npm|pnpm|yarn|bun run test, node --test, cargo test|nextest,
    go|deno|dotnet|swift|mix|mvn|gradle|make|playwright test,
    vitest|jest|mocha|ava|pytest|unittest|tox|nox|rspec|phpunit|ctest`,
  [ACTION.dependencies]: `npm|pnpm|yarn|bun install|i|add|ci|update|up|upgrade|remove|rm|uninstall,
    pip install|uninstall, uv pip install, uv|poetry|pdm|pipenv add|remove|install|sync|lock,
    cargo add|remove|update, go get, go mod tidy|download, bundle add|install|update,
    composer require|install|update|remove, dotnet add`,
  [ACTION.publish]: `npm|pnpm|yarn|bun publish|unpublish|deprecate|dist-tag, yarn npm publish,
    cargo publish|yank, uv|poetry|pdm|hatch|flit|deno|jsr|lerna|changeset|vsce|gradle publish,
    twine upload, gem push|yank, docker|podman|helm push, docker image|compose push,
    docker build|buildx --push, mvn deploy, dotnet nuget push, semantic-release|release-it|goreleaser`,
  [ACTION.system]: `npm|pnpm|bun install|i|add|update|remove|rm|uninstall -g, yarn global,
    cargo|gem|pipx install|uninstall, go|deno|cabal|stack|luarocks install, go env -w|-u, uv tool|python install|uninstall|upgrade,
    pipx upgrade|inject, gem update, composer global, dotnet tool install|update|uninstall -g,
    npm|pnpm|yarn|bun link, corepack enable, cmake --install,
    rustup install|update|default|uninstall, rustup toolchain|component|target add|install|remove,
    pyenv|rbenv|nvm|fnm|asdf|volta install|uninstall, pip install --user|--break-system-packages,
    uv pip install --system, crontab -e|-r|-,
    apt|apt-get|dnf|yum|brew|snap|apk install|add|remove|uninstall|purge|upgrade,
    systemctl|launchctl start|stop|restart|enable|disable|load|unload,
    shutdown|reboot|mkfs|mkfs.ext4|fdisk|useradd|userdel|passwd`,
  [ACTION.destroy]: `docker|podman volume rm|prune, docker|podman system prune --volumes,
    docker|podman compose down -v|--volumes, docker-compose down -v|--volumes`,
  [ACTION.secrets]: `gcloud auth print-access-token, az account get-access-token, op read,
    aws secretsmanager get-secret-value, aws configure export-credentials, vault read, vault kv get,
    kubectl get secret|secrets, security find-generic-password|find-internet-password`,
};

const spellings = (command: string): string[] =>
  wordsOf(command).reduce(
    (starts, word) => starts.flatMap((start) => word.split("|").map((each) => `${start} ${each}`)),
    [""],
  );

const byProgram = new Map<string, Commands>();

/** Spelling out the whole table would take longer than all the rest of a call. */
export function knownCommands(program: string): Commands {
  let commands = byProgram.get(program);
  if (commands !== undefined) return commands;
  const isOwn = (command: string) =>
    command.includes(program) && wordsOf(command)[0]?.split("|").includes(program);
  commands = new Commands(
    Object.entries(TABLE).map(([action, list]) => [
      action,
      list.split(",").filter(isOwn).flatMap(spellings),
    ]),
  );
  if (commands.has(program)) byProgram.set(program, commands);
  return commands;
}

/** With any of these as the first operand, the words after it are not a command to run. */
export const OWN_SUBCOMMANDS = new Set(
  wordsOf(
    "docker podman kubectl helm aws gcloud az terraform cargo go npm pip brew apt apt-get make",
  ),
);

/** What these print is meant for `eval`, and only sets up the shell. */
export const SETS_UP_SHELL =
  /^(?:(?:py|rb|nod)env init|fnm env|brew shellenv|mise activate|conda shell\.\w+ hook)(?: [\w=-]+)*$/;

/** Whether a program that publishes is certainly told to send nothing. */
export const isDryRun = (program: string, args: readonly string[]): boolean =>
  /^(?:p?npm|cargo|uv|poetry)$/.test(program) &&
  args.includes("publish") &&
  args.includes("--dry-run") &&
  args.every((word) => isKnown(word) && !/^(?:--|false|--no-d.*|--dry-run=.*)$/.test(word));

export const INTERPRETERS = new Set(
  wordsOf("node python ruby perl php deno bun tsx ts-node lua osascript"),
);

/** Another agent or another language's shell, whose commands would not pass this gate. */
export const UNFOLLOWED = new Set(
  wordsOf("claude codex gemini cursor-agent pwsh powershell cmd csh tcsh"),
);
