import { presetOpening } from "./preset-opening.js";

/** The policy for a coding agent. The hosts' tools and shell commands map onto its action ids. */
export function codingPolicy(owner: string): string {
  const { person, opening } = presetOpening(owner);
  // A person and an agent cannot share an id.
  const agent = owner === "coder" ? "coding-agent" : "coder";
  return `${opening}
# The hosts' tools and shell commands map onto these ids by themselves, so keep the ids.
# "commands" and "tools" bind more to an action, as cloud.change shows.
# A file is named from the project's root, or as ~/… or /… if it is outside.
actions:
  files.read:
    title: read and search files
    aliases: [read files, read code, search the code]
    risk: R0
  files.edit:
    title: create and edit files
    aliases: [edit files, write files, change code, modify files]
    risk: R2
    recovery: restore the file from version control
    repeatable: true
  files.delete:
    title: delete files
    aliases: [remove files]
    risk: R2
    recovery: restore the file from version control
    repeatable: true
  secrets.read:
    title: read secrets, such as .env files, keys and cloud credentials
    aliases: [read secrets, read credentials, read .env]
    risk: R3
    confidential: true
    repeatable: true
  git.read:
    title: look at git status and history
    aliases: [git status, git log, git diff]
    risk: R0
  git.commit:
    title: stage, commit, merge and rebase
    aliases: [commit, commit changes, git commit]
    risk: R2
    recovery: revert the commit, or go back to it through the reflog
    repeatable: true
  git.branch:
    title: create and switch branches
    aliases: [create branches, switch branches]
    risk: R2
    recovery: switch back, and delete the branch
    repeatable: true
  git.fetch:
    title: fetch, pull and clone
    aliases: [git fetch, git pull]
    risk: R2
    recovery: go back through the reflog
    repeatable: true
  git.push: # Its resource is remote/branch, such as origin/main.
    title: push commits
    aliases: [push, push changes, git push]
    risk: R2
    recovery: push a commit that reverts it
    repeatable: true
  git.force_push:
    title: force-push, or delete a remote branch
    aliases: [force push, force-push, rewrite remote history]
    risk: R3
    repeatable: true
  work.destroy:
    title: destroy work, as with git reset --hard, git clean or deleting the project
    aliases: [discard changes, git reset --hard, git clean]
    risk: R3
    repeatable: true
  deps.add:
    title: install and update the project's dependencies
    aliases: [add dependencies, install dependencies, install packages]
    risk: R2
    recovery: restore the manifest and the lock file, and install again
    repeatable: true
  tests.run:
    title: run tests
    aliases: [run the tests, run the test suite]
    risk: R2
    recovery: delete what the tests left behind
    repeatable: true
  release.publish:
    title: publish packages, images and releases
    aliases: [publish, publish a release, npm publish]
    risk: R3
    repeatable: true
  cloud.change:
    title: deploy, or change infrastructure
    aliases: [deploy, change infrastructure]
    risk: R3
    repeatable: true
    commands:
      [terraform apply, terraform destroy, tofu apply, tofu destroy, pulumi up, pulumi destroy,
       cdk deploy, cdk destroy, kubectl apply, kubectl delete, helm install, helm upgrade,
       helm uninstall, fly deploy, vercel deploy, vercel --prod, netlify deploy, wrangler deploy,
       aws s3 rm, aws s3 rb]
  web.search:
    title: search the web
    risk: R0
  web.fetch:
    title: fetch web pages
    aliases: [browse the web, download files]
    risk: R0
  web.send:
    title: send data to other machines, as with ssh, an upload or a pull request
    aliases: [upload files, open pull requests]
    risk: R3
    repeatable: true
  system.change:
    title: change this machine, as with sudo or a global install
    aliases: [use sudo, install system packages]
    risk: R3
    repeatable: true
  shell.run: # Its resource is the program's name.
    title: run other programs, such as builds and linters
    aliases: [run commands, run the build, run the linter]
    risk: R2
    recovery: restore changed files from version control
    repeatable: true
  shell.opaque:
    title: run a command whose effects cannot be told beforehand
    risk: R3
    repeatable: true
  tool.use: # Its resource is the tool's name.
    title: use a tool that is not listed here
    aliases: [use other tools, use MCP tools]
    risk: R3
    repeatable: true

agents:
  ${agent}:
    owner: ${person}
    purpose: Write, test and commit this project's code.
    approve_in_host: true # A host that can prompt you asks you there; no signature is needed.
    files: [AGENTS.md] # Its authority is written into this file, and kept true.

# "allow" needs no approval, and "ask" needs one each time. Within a mandate "ask" wins;
# between mandates "allow" does, which is how "scratch" makes its exception.
mandates:
  coding:
    agent: ${agent}
    purpose: Everyday work in this project.
    grants:
      files: { allow: [files.read, files.edit, files.delete] }
      git: { allow: [git.read, git.commit, git.branch, git.fetch] }
      programs: { allow: [tests.run, deps.add, shell.run] }
      web: { allow: [web.search, web.fetch] }
      outside:
        ask: [files.edit, files.delete]
        resource: ["/**", "~/**", ".git/config", ".git/hooks/**", ".git/info/exclude"]
      share: { ask: [git.push, git.force_push, release.publish, cloud.change, web.send] }
      risky: { ask: [secrets.read, work.destroy, system.change] }
      unknown: { ask: [shell.opaque, tool.use] }
  scratch:
    agent: ${agent}
    purpose: Temporary files, and the host's own plans and notes.
    grants:
      files:
        allow: [files.edit, files.delete]
        resource:
          - /tmp/**
          - /private/tmp/**
          - /private/var/folders/**
          - ~/.claude/plans/**
          - ~/.claude/projects/*/memory/**
          - ~/.gemini/tmp/**

# Prohibitions beat every grant and every approval. For example:
# never:
#   - { action: "files.*", resource: ["~/.ssh/**", "protected/**"] }
#   - { action: git.push, resource: origin/main }
`;
}
