/** The commands are only parsed. None is ever run. */
import fc from "fast-check";
import { expect, test } from "vitest";
import { MAX_EFFECTS } from "../../src/domain/gate/call.js";
import { lines, mapCommand, prohibiting, verdictOf } from "../shell/support.js";
import { fuzz, oneOf, upTo } from "./support.js";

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

fuzz(
  "any text gives effects that the gate can read, or a refusal",
  4000,
  fc.asyncProperty(upTo(20, fc.tuple(oneOf(PIECES), oneOf([" ", " ", ""]))), async (pieces) => {
    const mapped = await mapCommand(pieces.flat().join(""));
    expect(mapped.effects?.length ?? 0).toBeLessThanOrEqual(MAX_EFFECTS);
    expect(["allow", "needs_approval", "refused"]).toContain(verdictOf(mapped));
  }),
);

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
  ...lines`if true; then @; fi
    if @; then :; fi
    if false; then :; elif true; then @; else :; fi
    while true; do @; break; done
    until @; do break; done
    for ((i = 0; i < 1; i++)); do @; done
    case a in b) : ;; *) @ ;; esac
    function g { @; }; g
    false || ( @ )
    ls | { @; }
    ( @ ) & wait
    ! { @; }
    time { @; }
    coproc { @; }
    { @; } 2>/dev/null
    ls # it's a note⏎@
    v=$( @ )
    export v="$( @ )"
    v=(a $( @ ))
    v=$( @ ) ls
    echo $(( $( @ ) + 1 ))
    [[ -n $( @ ) ]]
    [ -n "$( @ )" ]
    echo §{v[$( @ )]}
    echo §{v/a/$( @ )}
    for v in $( @ ); do :; done
    case $( @ ) in a) : ;; esac
    case a in $( @ )) : ;; esac
    cat <<< "$( @ )"
    ls > >( @ )
    ls > "work/$( @ )"
    git log -n "$( @ )"`.map((form) => (script) => form.replace("@", () => script)),
  ...lines`bash -lc @
    /bin/sh -e -c @
    bash -o pipefail -c @
    bash -c -- @
    bash <<< @
    env -S 'sh -c' @
    sh -c 'eval "$1"' _ @
    ls | xargs -I{} sh -c @
    set -- @; eval "$1"
    alias a=@; a
    PAGER=@ git log
    v=@; eval "$v"
    v=@; sh -c "$v"
    builtin eval @
    watch @
    flock work/lock -c @
    su -c @
    npx -c @
    git rebase --exec @
    git submodule foreach @`.map((form) => (script) => form.replace("@", () => quote(script))),
  (script) => `echo \`${script.replace(/[\\`$]/g, "\\$&")}\``,
  (script) => `sh -c "${script.replace(/[\\`$"]/g, "\\$&")}"`,
  (script) => `{ sh <<'E${script.length}'\n${script}\nE${script.length}\n}`,
  (script) => `{ cat <<E${script.length}\n$( ${script} )\nE${script.length}\n}`,
];
/** What these run cannot always be known, so a person may be asked. */
const UNSURE = lines`echo @ | sh
  source <(printf %s @)
  sh -c '$0 -c "$1"' bash @
  git -c alias.a='!'@ a
  git -c core.pager=@ log
  git bisect run sh -c @
  ssh host @
  script -c @
  tar cf work/a.tar --to-command=@ src
  mapfile -C @ -c 1 v < a.ts
  read -r v <<< @; eval "$v"
  PROMPT_COMMAND=@ bash -i`.map((form) => (script) => form.replace("@", () => quote(script)));
const SPELLINGS = [
  (word) => word,
  quote,
  (word) => `"${word}"`,
  (word) => `\\${word}`,
  (word) => `${word[0]}""${word.slice(1)}`,
  (word) => `$'\\x${word.charCodeAt(0).toString(16)}'${word.slice(1)}`,
  (word) => `$(echo ${word})`,
  (word) => `${word[0]}\\\n${word.slice(1)}`,
  (word) => `$"${word}"`,
];
const PREFIXES = lines`A=1
  exec
  command -p
  env -i --
  env -u A
  nice -n 5
  timeout -k 1 -s TERM 5
  sudo -u ann --
  stdbuf -o0
  setsid
  time -p
  xargs -n 1
  uv run
  2>/dev/null`;
const COMMANDS = lines`rm -rf protected
  rm -- ./protected/a.txt
  mv protected/a.txt work
  cp a.ts protected
  tee work/../protected/a
  touch work/shortcut/a
  sed -i s/a/b/ protected/a.txt
  find protected -delete
  git push origin
  git -C . push
  /usr/bin/git --no-pager push -u origin feature
  grantbook approve r1`;

const table = prohibiting({ action: "files.*", resource: "protected/**" }, { action: "git.push" });

// What an unknown program does with its words is only guessed, and a guess never asks.
const SURE = WRAPS.filter((wrap) => !wrap("").startsWith("mystery"));

const wrapped = (script, wraps) => wraps.reduce((inner, wrap) => wrap(inner), script);
const verdictOn = async (script) => verdictOf(await mapCommand(script, table), table);

const hidden = fc
  .tuple(
    oneOf(COMMANDS),
    upTo(6, oneOf(SPELLINGS)),
    upTo(1, oneOf(PREFIXES)),
    upTo(4, oneOf(WRAPS)),
  )
  .map(([command, spellings, prefixes, wraps]) => {
    const spelt = command.split(" ").map((word, index) => spellings[index]?.(word) ?? word);
    return wrapped([...prefixes, ...spelt].join(" "), wraps);
  });

fuzz(
  "a prohibited command is blocked however it is wrapped or spelt",
  1500,
  fc.asyncProperty(hidden, async (script) => {
    expect(await verdictOn(script)).toMatch(/^(?:block|refused)$/);
  }),
);

fuzz(
  "a prohibited command is never allowed where the script cannot be followed",
  500,
  fc.asyncProperty(hidden, oneOf(UNSURE), upTo(1, oneOf(SURE)), async (inner, unsure, wraps) => {
    const script = wrapped(unsure(inner), wraps);
    expect(await verdictOn(script), script).not.toBe("allow");
  }),
);

test.each(["watch 'v=1; git push'", "env -S 'sh -c' 'A=1 git push'", "mapfile -C 'git push' v"])(
  "%s is blocked",
  async (script) => expect(await verdictOn(script)).toBe("block"),
);
