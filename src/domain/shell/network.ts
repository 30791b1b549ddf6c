/** Programs that fetch from other machines, or send to them. */
import { urlIntent } from "../tools/hosts.js";
import { ACTION } from "../tools/intent.js";
import { baseName, isKnown, joined } from "../tools/paths.js";
import type { Invocation, Program } from "./invocation.js";
import { Options } from "./options.js";

const LOCAL =
  /^(?:https?:\/\/)?(?:localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1\])(?::[^/@]*)?(?:[/?]|$)/;

function request(run: Invocation, urls: readonly string[], sends: boolean): void {
  for (const url of urls) {
    const intent = urlIntent(run.shell.world, url);
    if ("kind" in intent) run.touch(sends ? "edit" : "read", intent.path);
    else {
      // An option's value that was taken for an address must not be kept for good.
      const isAddress =
        isKnown(url) && (LOCAL.test(url) || /:\/\/|^[\w-]+(?:\.[\w-]+)+(?:[:/]|$)/.test(url));
      const resource = isAddress ? intent.resource : undefined;
      run.act(ACTION.fetch, resource);
      if (sends && !LOCAL.test(url)) run.act(ACTION.send, resource);
    }
  }
}

const changes = (methods: readonly string[]) =>
  methods.some((each) => !/^(?:get|head|options)$/i.test(each));

const CURL_DATA =
  "-d -F --data --data-raw --data-binary --data-ascii --data-urlencode --json --form";
const CURL_WRITES = "-o -D -c --output --dump-header --cookie-jar --trace";
const CURL_READS = "-T -K --upload-file --config";

function curl(run: Invocation): void {
  const options = new Options(
    run.args,
    `${CURL_DATA} ${CURL_WRITES} ${CURL_READS} -X -H -u -A -e -b -m -w -x -r -E --request --header --user --url
    --user-agent --referer --cookie --max-time --connect-timeout --write-out --proxy --retry --retry-delay
    --cacert --cert --key --resolve --output-dir --oauth2-bearer --proto --max-redirs`,
  );
  const urls = [...options.operands, ...options.values("--url")];
  const hasBody = options.has(`${CURL_DATA} -T --upload-file`) && !options.has("-G --get");
  request(run, urls, hasBody || changes(options.values("-X --request")));
  for (const value of options.values(`${CURL_DATA} -H --header`)) {
    run.touch("read", /^(?:[\w-]*=?)[@<]([^;]+)/.exec(value)?.[1] ?? "", {
      counts: "unless_allowed",
    });
  }
  for (const file of options.values(CURL_READS)) run.touch("read", file);
  const folder = options.values("--output-dir")[0] ?? ".";
  const saved = options.has("-O --remote-name") ? urls.map(baseName) : [];
  for (const file of [...options.values(CURL_WRITES), ...saved]) {
    if (file !== "-") run.touch("edit", joined(folder, file.replace(/\?.*/s, "")));
  }
}

function wget(run: Invocation): void {
  const bodies = "--post-data --post-file --body-data --body-file";
  const logs = "-o -a --output-file --append-output";
  const options = new Options(
    run.args,
    `${bodies} ${logs} -O -P -i -T -t -U --output-document --directory-prefix --header --method --user --password`,
  );
  request(run, options.operands, options.has(bodies) || changes(options.values("--method")));
  for (const file of options.values("-i --post-file --body-file")) run.touch("read", file);
  for (const file of options.values(logs)) run.touch("edit", file);
  const written = options.values("-O --output-document");
  const folder = options.values("-P --directory-prefix")[0] ?? ".";
  const saved = options.operands.map((url) => joined(folder, baseName(url.replace(/\?.*/s, ""))));
  for (const file of written.length > 0 ? written : saved) run.touch("edit", file);
}

const GH_LOOKS = /^(?:view|list|ls|status|diff|checks|watch|checkout|clone|download)$/;

function gh(run: Invocation): void {
  const fields = "-f -F --field --raw-field --input";
  const options = new Options(
    run.args,
    `${fields} -R -X -H -q -t -b --repo --method --jq --json --title --body --body-file`,
  );
  const [topic = "help", verb = ""] = options.operands;
  for (const file of options.values("--body-file --input")) run.touch("read", file);
  if (topic === "gist") for (const word of options.operands.slice(2)) run.touch("mention", word);
  const methods = options.values("-X --method");
  // GraphQL sends even a question as a body.
  const isQuery =
    verb === "graphql" &&
    !options.has("--input") &&
    options.values(fields).every((field) => isKnown(field) && !/mutation|=@/.test(field));
  const looks =
    topic === "api"
      ? !changes(methods) && (methods.length > 0 || isQuery || !options.has(fields))
      : GH_LOOKS.test(verb) ||
        /^(?:search|help|version|status)$/.test(topic) ||
        options.has("--help");
  if (topic === "auth" && (verb === "token" || options.has("-t --show-token")))
    run.act(ACTION.secrets);
  else if (looks) run.act(ACTION.run, run.name);
  else run.act(topic === "release" ? ACTION.publish : ACTION.send, run.name);
}

export const NETWORK_PROGRAMS: Readonly<Record<string, Program>> = {
  curl,
  wget,
  gh,
  "ssh sftp ftp telnet nc ncat netcat socat"(run) {
    const { operands } = new Options(run.args, "-i -p -o -l -F -J -L -R -w", true);
    run.act(
      LOCAL.test(operands[0] ?? "") && run.name !== "ssh" ? ACTION.run : ACTION.send,
      run.name,
    );
    if (run.name === "ssh") run.script(operands.slice(1).join(" "), { isGuess: true });
  },
};
