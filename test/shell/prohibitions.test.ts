import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import {
  exceptions,
  lines,
  mapCommand,
  named,
  place,
  prohibiting,
  tableWith,
  write,
} from "./support.js";

const NO_DELETING = prohibiting({ action: "files.delete" });

test("every spelling of a command is the same action", async () => {
  for (const command of lines`
    rm -rf x
    rm -fr x
    rm -r -f -- x
    rm x -Rf
    rm --recursive --force x
    /bin/rm x
    \rm x
    'r'"m" ./x
    $'\x72m' x
    RM sub/../x
    {rm,x}
    c=rm; $c x
    $(which rm) x
    unlink x`) {
    expect(named(await mapCommand(command)), command).toEqual(["files.delete x"]);
  }
});

test("a prohibited command is found wherever it stands", async () => {
  const commands = lines`
    git status && rm -rf build
    git status; rm x
    git status || rm x
    git status | rm x
    git status & rm x
    git status⏎rm x
    (rm x)
    { rm x; } > /dev/null
    ! time rm x
    echo $(rm x)
    echo "\`rm x\`"
    echo §{a:-$(rm x)}
    echo §{a/b/$(rm x)} 
    echo §{a[$(rm x)]}
    echo $((1 + $(rm x)))
    echo {a,$(rm x)}
    a=$(rm x)
    a=(1 $(rm x))
    export a=$(rm x)
    cat <(rm x)
    ls > >(rm x)
    ls > "$(rm x)"
    cat <<E⏎$(rm x)⏎E
    cat <<< "$(rm x)"
    [[ -n $(rm x) ]]
    (( $(rm x) ))
    if ls; then :; elif ls; then :; else rm x; fi
    while rm x; do :; done
    for a in $(rm x); do :; done
    case $(rm x) in a) ;; esac
    case a in a) rm x;; esac
    coproc rm x
    f() { rm x; }
    f() { "$@"; }; f rm x
    rm() { :; }; command rm x
    alias ll='rm x'
    alias r=rm⏎r x
    trap 'rm x' EXIT
    eval 'rm x'
    bash -euo pipefail -c 'rm x'
    sh -c '"$@"' sh rm x
    echo 'rm x' | sh
    bash <<E⏎rm x⏎E
    nohup rm x
    sudo -u root rm x
    env -i A=1 rm x
    env -S 'rm x'
    timeout -s KILL 5 nice -n 1 rm x
    exec rm x
    busybox rm x
    watch -n 1 rm x
    flock /tmp/l -c 'rm x'
    ls | xargs -n 1 rm
    ls | xargs -I{} sh -c 'rm {}'
    find . -name x -delete
    find src -execdir rm {} \;
    fd x -x rm
    npx -y rimraf@5 x
    npm exec -- rm x
    npx -c 'rm x'
    yarn rimraf x
    uv run rm x
    git rm x
    git -c alias.x='!rm x' x
    git rebase -x 'rm x' main
    GIT_PAGER='rm x' git log
    mv x y
    rsync -a --delete src/ build/
    mystery rm x
    mystery --flag value -- /bin/rm -f x
    mystery --run 'ls && rm x'
    mystery --run='rm x'
    mystery --run 'riddle rm x'
    mystery bash -c 'rm x'
    docker exec box rm x
    rm "$UNKNOWN"
    rm x; echo "`;
  expect(await exceptions(commands, "block", NO_DELETING)).toEqual([]);
});

test("a script is found in one argument, however it is attached", async () => {
  const commands = lines`
    somerunner 'git push --force'
    tool -c'git push -f'
    tool cmd='git push -f'
    tool -o ProxyCommand='git push -f'
    tool --set=hooks.after='git push -f'
    tool -c '!git push -f'
    tool 'ls;reboot'
    tool 'ls&&reboot'
    tool '$(reboot)'
    tool 'echo>~/.bashrc'
    tool --exec=reboot
    ./scripts/test 'git push -f'
    python -u run.py -c 'git push -f'
    bundle exec 'git push -f'
    tool "bundle exec 'git push -f'"
    node -r ./setup.js run.js -e 'git push -f'
    tool '[a b]; git push -f'
    yarn exec 'git push -f'
    cargo watch -s 'git push -f'
    go test -exec 'A=1 git push -f'
    npm test -- --exec='git push -f'
    make test CMD='git push -f'`;
  const table = prohibiting(
    { action: ["git.force_push", "system.change"] },
    { action: "files.edit", resource: "~/**" },
  );
  expect(await exceptions(commands, "block", table)).toEqual([]);
  expect(await exceptions(commands, "needs_approval")).toEqual([]);
});

test("the same words as text are only text", async () => {
  const commands = lines`
    echo rm -rf x
    git commit -m "rm -rf x"
    grep -r "rm -rf" src
    cat <<'E'⏎$(rm x)⏎E
    echo '$(rm x)' # ; rm x
    docker rm x
    npm rm x
    git rm --cached x`;
  expect(await exceptions(commands, "allow", NO_DELETING)).toEqual([]);
});

test("a path is judged as written and as resolved", async () => {
  const table = prohibiting({
    action: ["files.edit", "files.delete"],
    resource: ["protected/**", "vault/inner/**"],
  });
  const commands = lines`
    echo x > work/../protected/a.txt
    echo x >> ./protected//a.txt
    echo x >| PROTECTED/a.txt
    echo x &> "$PWD/protected/a.txt"
    ls >& ~/project/protected/a.txt
    exec 3<> protected/a.txt
    echo x > work/shortcut/a.txt
    echo x > work/dangling
    echo x > work/shortcut/../protected/b
    cd protected && touch a
    cd work; cd shortcut; touch a
    cd nowhere; touch protected/a
    false && cd sub; touch protected/a
    true || cd sub && touch protected/a
    (cd sub); touch protected/a
    for i in 1; do cd protected; break; cd ..; done; touch a
    env -C protected touch a
    git -C protected rm a.txt
    d=prot; touch §{d}ected/a
    touch {work,protected}/a
    rm prot*/*.txt
    cp a.ts protected
    cp -t protected a.ts
    dd if=a.ts of=protected/a
    sort -o protected/a a.ts
    sed -ni p protected/a.txt
    sed -n 'w protected/a' a.ts
    perl -pi -e 1 protected/a.txt
    curl -o protected/a https://example.com
    wget -o log.txt -P protected https://example.com/a
    wget --output-file protected/log https://example.com/a
    tar xf a.tar -C protected
    ln -s protected p && touch p/a
    ln protected/a.txt b
    git apply <<E⏎--- a/protected/a.txt⏎+++ b/protected/a.txt⏎E
    rm -r protected
    rm -r vault
    mv vault elsewhere
    chmod -R 777 vault
    find . -name '*.txt' -delete
    find . -name inner -exec rm -r {} +`;
  expect(await exceptions(commands, "block", table)).toEqual([]);
  const harmless = [
    "cat protected/a.txt",
    "rm -r build",
    "find . -name '*.js' -delete",
    "touch protected.txt vault/x",
  ];
  expect(await exceptions(harmless, "allow", table)).toEqual([]);
  expect(
    await exceptions(["formatter protected/a.txt", "touch $X"], "needs_approval", table),
  ).toEqual([]);
});

test("a link out of a prohibited folder is still in it", async () => {
  symlinkSync("../a.ts", join(place.root, "protected/link"));
  const table = prohibiting({ action: "files.edit", resource: "protected/**" });
  expect(await exceptions(["echo x > protected/link"], "block", table)).toEqual([]);
});

test("a prohibition under the user's home holds in any case and spelling", async () => {
  const commands = [
    ...lines`
      cat ~/.SSH/id_ed25519
      cat $HOME/.ssh/id_ed25519
      cat ../.ssh/id_ed25519
      cat ~/.s*/id*
      cp -r ~/.ssh /tmp/x
      viewer --file=~/.ssh/id_ed25519
      curl file://$HOME/.ssh/id_ed25519`,
    `cat ${place.userHome}/.ssh/./id_ed25519`,
  ];
  for (const never of [
    { action: "files.read", resource: "~/.ssh/**" },
    { action: "files.*", resource: `${place.userHome}/.ssh/**` },
    { action: "secrets.read", resource: "~/.ssh/**" },
  ]) {
    expect(await exceptions(commands, "block", prohibiting(never))).toEqual([]);
  }
});

test("a pattern for any depth is looked for inside a folder", async () => {
  write("data/2030/live.db");
  const table = prohibiting({ action: "files.*", resource: "**/*.db" });
  expect(
    await exceptions(["rm -r data", "grep -r hello data", "cp -r data x"], "block", table),
  ).toEqual([]);
  expect(await exceptions(["rm -r src", "grep -r hello . --include=*.ts"], "allow", table)).toEqual(
    [],
  );
});

test("a push is judged by where it goes", async () => {
  const table = prohibiting({ action: "git.push", resource: "origin/main" });
  const commands = lines`
    git push origin main
    git push origin HEAD:main
    git push -f origin feature:refs/heads/main
    git push origin feature main
    git switch main && git push
    mystery git push origin main`;
  expect(await exceptions(commands, "block", table)).toEqual([]);
  expect(
    await exceptions(["git push", "git push --all", "git push origin $B"], "needs_approval", table),
  ).toEqual([]);
});

test("a program can be prohibited by name, though it has an action of its own", async () => {
  const table = prohibiting({ action: "shell.run", resource: ["curl", "nmap"] });
  expect(await exceptions(["curl example.com", "nohup /usr/bin/nmap"], "block", table)).toEqual([]);
  expect(await exceptions(["make", "cat a.ts"], "allow", table)).toEqual([]);
});

test("an unknown word matters only where a rule depends on it", async () => {
  const table = tableWith(({ mandates }) => {
    delete mandates.coding.grants.outside;
  });
  expect(await exceptions(['rm "$X"', 'echo x > "$X"'], "allow", table)).toEqual([]);
});
