import { expect, test } from "vitest";
import { shellIntents } from "../../src/domain/shell/script.js";
import { mapCommand, PRESET, prohibiting, verdictOf } from "./support.js";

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
