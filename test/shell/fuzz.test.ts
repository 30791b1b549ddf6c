import fc from "fast-check";
import { expect, test } from "vitest";
import { MAX_EFFECTS } from "../../src/domain/gate/call.js";
import { shellIntents } from "../../src/domain/shell/script.js";
import { lines, mapCommand, PRESET, prohibiting, verdictOf } from "./support.js";

const RUNS = { seed: 6, numRuns: 1500 };
const quote = (text) => `'${text.replaceAll("'", "'\\''")}'`;

const PIECES = [
  ...lines`rm git push find -exec xargs sh -c eval cd cat sed awk tar cp ln curl env sudo npx read alias f() grantbook
    for in do done if then fi while case esac { } ( ) $( \` " ' §{ $(( )) <<E E < > >& | && ; & * ** ? [ ] ~ .. / {a,b}
    $x $@ x= -- - -rf -I {} \ # ! = .env a.ts src constructor __proto__ é`.flatMap((line) =>
    line.split(" "),
  ),
  "\n",
  "''",
  "\ud800",
];

test("any text gives effects that the gate can read, or a refusal", async () => {
  const text = fc.array(fc.tuple(fc.constantFrom(...PIECES), fc.constantFrom(" ", " ", "")), {
    maxLength: 20,
    size: "max",
  });
  await fc.assert(
    fc.asyncProperty(text, async (pieces) => {
      const mapped = await mapCommand(pieces.flat().join(""));
      expect(mapped.effects?.length ?? 0).toBeLessThanOrEqual(MAX_EFFECTS);
      expect(["allow", "needs_approval", "refused"]).toContain(verdictOf(mapped));
    }),
    { ...RUNS, numRuns: 4000 },
  );
});

const WRAPS = [
  ...lines`nohup
    sudo -E
    env A=1
    timeout 5
    command
    xargs
    npx
    mystery --fast`.map((wrapper) => (script) => `${wrapper} sh -c ${quote(script)}`),
  (script) => `eval ${quote(script)}`,
  (script) => `mystery --run ${quote(script)}`,
  (script) => `trap ${quote(script)} EXIT`,
  (script) => `printf %s ${quote(script)} | bash`,
  (script) => `find . -name x -exec sh -c ${quote(script)} \\;`,
  (script) => `ls && { ${script}; }`,
  (script) => `echo "$( ${script} )"`,
  (script) => `: \${x:-$( ${script} )}`,
  (script) => `cat <( ${script} )`,
  (script) => `f() { ${script}; }; f`,
  (script) => `for i in 1 2; do ${script}; done`,
  (script) => `if true; then ${script}; fi`,
];
const SPELLINGS = [
  (word) => word,
  quote,
  (word) => `"${word}"`,
  (word) => `\\${word}`,
  (word) => `${word[0]}""${word.slice(1)}`,
  (word) => `$'\\x${word.charCodeAt(0).toString(16)}'${word.slice(1)}`,
  (word) => `$(echo ${word})`,
];

test("no wrapping or respelling makes a prohibited command allowed", async () => {
  const table = prohibiting(
    { action: "files.*", resource: "protected/**" },
    { action: "git.push" },
  );
  const commands = fc.constantFrom(
    "rm -rf protected",
    "tee work/../protected/a",
    "git push origin",
    "grantbook approve r1",
  );
  const spellings = fc.array(fc.constantFrom(...SPELLINGS), { minLength: 3, maxLength: 3 });
  await fc.assert(
    fc.asyncProperty(
      commands,
      spellings,
      fc.array(fc.constantFrom(...WRAPS), { maxLength: 4 }),
      async (command, spell, wraps) => {
        const spelt = command.split(" ").map((word, index) => spell[index](word));
        const script = wraps.reduce((inner, wrap) => wrap(inner), spelt.join(" "));
        expect(verdictOf(await mapCommand(script, table), table), script).toMatch(
          /^(?:block|refused)$/,
        );
      },
    ),
    RUNS,
  );
});

const HUGE = {
  substitutions: (n) => `${"echo $(".repeat(n)}rm x${")".repeat(n)}`,
  subshells: (n) => `${"( ".repeat(n)}rm x${" )".repeat(n)}`,
  arithmetic: (n) => `echo $((${"1+".repeat(n)}$(rm x)))`,
  wrappers: (n) => `${"nohup ".repeat(n)}rm x`,
  evals: (n) => `${"eval ".repeat(n)}rm x`,
  guesses: (n) => `mystery ${"cat ".repeat(n)}rm x`,
  braces: (n) => `rm ${"{a,b}".repeat(n)}`,
  brackets: (n) => `rm ${"[*".repeat(n)}`,
  doubling: (n) => `a=xx; ${"a=$a$a; ".repeat(n)}rm x`,
  loops: (n) => `${"for a in 1 2 3; do ".repeat(n / 500)}rm x${"; done".repeat(n / 500)}`,
  functions: (n) =>
    `f0() { rm x; }; ${Array.from({ length: n / 500 }, (_, i) => `f${i + 1}() { f${i}; f${i}; }; `).join("")}f${n / 500}`,
  folders: (n) => `${"cd a; ".repeat(n)}rm x`,
  links: (n) => `${Array.from({ length: n }, (_, i) => `ln -s a l${i}; `).join("")}rm x`,
  pipes: (n) => `${"ls | ".repeat(n)}rm x`,
  path: (n) => `rm ${"a/".repeat(n)}x`,
  length: (n) => `rm x #${" ".repeat(n * 100)}`,
};

test.each(Object.entries(HUGE))("huge input ends, and hides nothing: %s", async (_, make) => {
  const table = prohibiting({ action: "files.delete" });
  expect(verdictOf(await mapCommand(make(20_000), table), table)).toMatch(/^(?:block|refused)$/);
});

test("the work on a long script grows in step with its length", () => {
  const work = (count) => {
    let looks = 0;
    const look = (answer) => (path) => {
      looks++;
      return answer(path);
    };
    const disk = {
      real: look((path) => path),
      kind: look(() => "folder"),
      list: look(() => []),
      read: look(() => undefined),
    };
    const world = {
      agent: "coder",
      root: "/p",
      cwd: "/p",
      home: "/h",
      userHome: "/u",
      hostFolders: {},
      disk,
    };
    const script = Array.from(
      { length: count },
      (_, n) => `v=${n}; cd a && cp *.ts "f$v"; cd ..; make $v`,
    );
    return shellIntents(PRESET, world, script.join("\n")).length + looks;
  };
  expect(work(2000)).toBeLessThanOrEqual(10 * work(200));
});
