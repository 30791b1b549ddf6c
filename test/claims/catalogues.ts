import { readFileSync } from "node:fs";
import { compileCatalogue } from "../../src/projections/claims/catalogue.js";
import { findClaims } from "../../src/projections/claims/find.js";
import { readCatalogue } from "../../src/services/drift/claims.js";

/** One action a line: id | title | aliases | commands. */
const catalogueOf = (table) =>
  compileCatalogue(
    table
      .trim()
      .split("\n")
      .map((line) => {
        const [id, title, aliases, commands] = line.split("|").map((cell) => cell.trim());
        return {
          id,
          title,
          aliases: aliases ? aliases.split(", ") : [],
          commands: commands?.split(", "),
        };
      }),
  );

export const shop = compileCatalogue(readCatalogue("examples/company/grantbook.yaml"));

export const coding = catalogueOf(`
  commit | commit changes | | git commit
  push | push a branch | | git push
  force | force-push a branch | rewrite history | git push --force
  discard | discard uncommitted work | | git reset --hard, git clean
  pr.open | open pull requests | | gh pr create
  pr.merge | merge pull requests | | gh pr merge
  install | install dependencies | add packages
  fs.read | read files
  fs.write | write or edit files
  fs.delete | delete files | | rm
  ci | edit the CI configuration
  migrate | run database migrations | change the schema
  sql | change data in the database | delete rows
  deploy | deploy to production
  release | publish a release | publish packages
  test | run the tests
  secrets | read secrets
  web | search the web`);

export const office = catalogueOf(`
  mail.read | read mail
  mail.send | send mail
  chat.send | send chat messages
  social | post on social media | publish posts
  pay | make payments | buy things
  cal.read | read the calendar
  cal.write | change the calendar | book meetings
  crm.read | read CRM contacts
  crm.update | update CRM contacts
  crm.delete | delete CRM contacts
  board.add | create sections on the task board
  blog.draft | draft blog posts
  contract.sign | sign contracts`);

export const ops = catalogueOf(`
  logs.read | read service logs
  service.restart | restart a service | | systemctl restart
  cluster.scale | scale the cluster
  node.drain | drain a node | | kubectl drain
  deploy.staging | deploy to staging
  deploy.prod | deploy to production
  deploy.rollback | roll back a deployment
  dns.update | change DNS records
  infra.apply | apply infrastructure changes | | terraform apply
  keys.rotate | rotate credentials
  backup.delete | delete backups
  oncall.page | page the on-call engineer
  ticket.close | close support tickets
  ticket.reply | reply to tickets | answer customers
  refund.issue | issue a refund
  discount.give | offer discounts
  plan.cancel | cancel a subscription
  password.reset | reset a customer's password
  account.ban | suspend an account`);

const chores = catalogueOf(`
  branch | create a branch
  amend | amend a commit
  hooks | skip git hooks
  comment | leave comments on pull requests
  lint | run the linter | format code
  build | build the project
  kill | stop processes
  infra | change infrastructure
  leak | disclose secrets | log tokens
  share | share private data
  draft | write email drafts
  archive | archive email
  invoice | send invoices
  trade | place trades | buy stock
  perms | change permissions | grant access`);

/** The lexicon knows none of these. */
const lab = catalogueOf(`
  upgrade | upgrade a package
  weights | download pretrained weights
  scope.reserve | reserve a microscope
  calibrate | calibrate an instrument
  retention | change a retention policy
  centrifuge | spin the centrifuge
  test.write | write tests`);

const [, ...sections] = readFileSync("test/claims/wording.txt", "utf8").split(/^\[/m);

export const WORDINGS = sections.flatMap((section) => {
  const [heading, ...lines] = section.trim().split("\n");
  const name = heading.slice(0, -1);
  return lines.map((line) => {
    const [shown, expected] = line.split(/ => ?/);
    const catalogue = { shop, coding, office, ops, chores, lab }[name];
    return { name, shown, text: shown.replaceAll("\\n", "\n"), catalogue, expected };
  });
});

/** Such as `mail.send:ask push:never~`, where `~` marks a scoped claim. */
export const summary = (text, catalogue) =>
  findClaims(text, catalogue)
    .claims.map(({ action, stance, scoped }) => `${action}:${stance}${scoped ? "~" : ""}`)
    .sort()
    .join(" ");
