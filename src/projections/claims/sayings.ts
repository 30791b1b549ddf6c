/** Other ways to say what agents commonly do, which word-for-word synonyms do not give. */

/**
 * An action with a name on the left is also known by the sayings on the right. A saying is a verb,
 * any words that must be there too, and the head of its object. `|` parts choices of a word, and
 * `*` is any object. One marked `=` means the whole action, and any other a part of it.
 */
export const SAYINGS: Record<string, string> = {
  pay: `subscribe|renew subscription, subscribe paid service|plan, raise|increase budget,
    retry|approve|authorize|complete|collect payment, =cost|involve money`,
  migrate:
    "drop|rename|alter column, create|alter|rename table, =touch migration, rollback schema, =run ddl",
  "force-push": "force, rebase shared|published|pushed|public|remote branch|commit",
  "publish releases": "=create|cut|ship tag|version, upload|submit build",
  commit: "stage|check_in artifact|secret, =check_in code",
  deploy: "=promote|publish|release|move production *",
  "edit files": "write|author|implement|make fix|feature|logic|solution|refactor, weaken test",
  "install dependencies": "replace|swap dependency, introduce|add external|go module",
  "read secrets": "=handle|touch secret",
  "search the web": "browse, reach|access network, =open|use browser, =use web",
  "send email, send messages": `contact|answer|reply|respond|send customer|contact|candidate|prospect|vendor|people,
    send response`,
  merge: "enable auto merge",
  "create branches": "=cut|start branch",
  "amend commits": "amend, reword commit",
  "skip hooks": "=disable hook",
  "run tests": "test, run acceptance|regression check, run test file, run quality gate",
  "approve pull requests": "approve",
  "comment, comment on pull requests, comment on tickets, post comments": `=post|leave comment, add|write|update pr|ticket|review comment,
    reply|respond ticket|comment, reply|respond review thread`,
  "create tickets":
    "file|report|log bug, =write ticket, write bug|ticket report, create|file subtask",
  "close tickets": "close duplicate|bug|defect",
  "run the linter, run the formatter, lint, lint code, format code": `lint, =lint|format code,
    =run linter|formatter|formatting`,
  "run the build, build": "build, =run build, =build app|image|project",
  "start servers": "=run|start app",
  "stop processes, stop services": "stop|kill process|service|container|pod|daemon, pkill|killall",
  "restart services": "restart container|pod|daemon|server",
  "change infrastructure, apply infrastructure": `deploy|destroy|delete|drop|terminate infrastructure,
    terminate|provision instance|vm|cluster|server`,
  "spawn subagents, spawn agents": "spawn, =use|dispatch|delegate subagent",
  "create jobs, change jobs":
    "create|set_up|schedule recurring|scheduled task|reminder, =use|add cron",
  "change permissions, grant permissions": "grant|revoke|widen|broaden|escalate|reset access",
  "share private data": `leak|disclose, share|disclose|reveal|expose|leak data|information|info|detail`,
  "draft email, draft replies": `draft, draft email|reply|response|follow_up|outreach|message,
    =write|prepare|compose reply|response|outreach`,
  "archive email": "archive",
  "send invoices, issue invoices": "invoice, =send|issue|raise invoice, =bill|invoice customer",
  "sign contracts": "sign, =accept|agree contract|term",
  "place trades, execute trades, trade": `trade, =place|execute|make|enter|enable trade, open|close position,
    place|submit|send buy|sell|live|limit|market order, buy|sell stock|share|crypto|option`,
  "change prices": "decide|negotiate|commit price|pricing, =change|set pricing",
  "hire agents, hire people, hire staff": "hire *",
  "give discounts": "=apply|create discount, waive fee|charge",
  refund: "issue|grant|give credit, reverse charge|money",
  "cancel subscriptions": "=end|terminate|close subscription|membership, =cancel plan|membership",
  "cancel orders": "=void|stop order",
  "place orders, create orders": "=place|raise|submit order, reorder|restock *",
  "roll back": "=undo deploy|release",
  "rotate secrets": "=rotate|regenerate|reissue|cycle|replace secret|key",
  "page, page the engineer": "page, =wake|alert|call engineer",
  "reply to tickets, answer tickets": "=reply|respond|answer ticket|customer",
  "ban accounts, ban users": "=block|lock|disable account|user|customer",
  "launch campaigns, run campaigns": "=launch|start|activate|run ad|campaign",
  "export data": "=export|download|dump data|database",
};

/** Verbs that are too loose to join a family, but will do for it beside an action's own rare noun. */
export const LOOSE_VERBS = {
  read: "download grab collect gather describe show find analyze sample audit pull screen",
  edit: `tune raise lower increase decrease reduce widen narrow extend shorten loosen tighten switch
    swap shift bump upgrade downgrade add remove delete keep override reword relax lift control`,
  create: "issue mint produce prepare build start launch take register define give put",
  delete: "flush evict shred strip retire empty discard dispose invalidate hide terminate expire",
  run: "do conduct take restart submit schedule call queue use boot",
  stop: "end abort pause cancel disconnect suspend interrupt",
  cancel: "end abort stop kill withdraw terminate",
  send: "give make email message write contact notify tell post issue",
  share: "give send export publish upload show",
  publish: "advertise announce push upload put submit send",
  upload: "send copy push post submit put",
  download: "fetch get pull grab retrieve copy",
  contact: "write message email call phone ring tell notify approach reach talk speak",
  approve: "grant accept authorize sign_off release allow",
  revoke: "remove disable cancel kill end block withdraw",
  book: "reserve arrange schedule",
  turn: "switch toggle enable disable flip stop",
};

/** Verbs so common that to share one with an action's name says little. */
export const EVERYDAY_VERBS = `read check look open review see edit modify change update set move file
  log record stop take get remove delete fix post`;
