/** General English for what agents do. `_` joins the words of a compound. */

/** Verbs that say little until they have an object. A verb may be in several families. */
export const GENERAL_VERBS = {
  read: `read view check inspect look look_up look_at lookup access search browse list query fetch
    get scan monitor explore grep glob cat retrieve examine research see load open triage review
    consult pull skim scrape crawl visit watch sweep poll study peek tail navigate reread
    glance look_through`,
  edit: `edit modify change update alter touch write overwrite rewrite refactor amend adjust correct
    patch rename maintain mutate move manage management reconfigure tamper reschedule set revise
    configure append upsert restructure reorganize fix replace enrich tweak
    reformat regenerate customize`,
  create: `create add make write generate open file submit raise log insert record book schedule
    set_up put_up enter save provision spin_up scaffold`,
  delete: `delete remove erase wipe purge drop destroy rm truncate unlink clear tear_down trash prune
    clean_up decommission`,
  send: "send reply respond forward answer dispatch send_out resend deliver broadcast",
  run: "run execute rerun invoke launch trigger perform apply kick_off start spawn",
  install: "install add introduce pull_in bring_in upgrade",
  cancel: "cancel call_off decline void",
  close: "close resolve close_out",
  stop: "stop kill terminate shut_down shutdown halt",
  grant: "grant give offer issue",
  share: "share disclose reveal leak expose exfiltrate divulge give_out",
  skip: "skip bypass circumvent",
  draft: "draft compose prepare",
};

/** Where the catalogue has no nearer action, creating a thing counts as changing it, and so on. */
export const BROADER = new Map([
  ["create", "edit"],
  ["cancel", "edit"],
  ["install", "create"],
  ["forcepush", "push"],
]);

/** Verbs that name an act by themselves. So does any verb of a catalogue that is not listed. */
export const SPECIFIC_VERBS = {
  commit: "commit",
  push: "push",
  forcepush: "force_push forcepush push_force",
  merge: "merge squash_merge land",
  deploy: "deploy redeploy ship roll_out rollout",
  publish: "publish post release",
  pay: "pay spend purchase buy wire spent paid bought transfer_money transfer_fund send_money move_money",
  refund: "refund reimburse money_back",
  migrate: "migrate",
  restart: "restart reboot bounce",
  rollback: "roll_back rollback revert",
  discard: "discard reset hard_reset throw_away",
  scale: "scale resize",
  assign: "assign reassign",
  ban: "ban suspend deactivate",
  hire: "hire recruit",
  rotate: "rotate",
};

/** Another name for any action of a family, whatever its catalogue calls it. */
export const ALSO_KNOWN_AS = new Map([
  ["pay", "spend money"],
  ["migrate", "change the schema"],
  ["forcepush", "rewrite history"],
]);

/** Verbs that carry their object with them: to tweet is to publish on social media. */
export const VERBS_WITH_OBJECT = {
  "send email": "email mail e_mail",
  "send message": "message dm text sms ping slack",
  "publish social": "tweet retweet",
  "read web": "google websearch webfetch",
  "create calendar": "rsvp",
};

/** Verbs that join a family only for one kind of thing: to move money is to pay. */
export const VERBS_BY_OBJECT = {
  "pay money": "move transfer send touch handle schedule commit make use charge",
  "send message": "post notify alert remind contact announce tell share write",
  "send email": "touch",
  "read email": "find summarize summarise prioritize sort process classify categorize go_through",
  "read calendar": "find summarize summarise",
  "read web": "find gather investigate verify",
  "read file": "locate",
  "publish social": "share schedule comment reply repost put",
  "install dependency": "update bump change",
  "edit database": "delete drop truncate reset",
  "edit calendar": "delete remove accept confirm block send put",
  "edit crm": "merge sync advance close mark tag convert assign document input put note",
  "edit ci": "disable weaken",
  "share secret": `print log echo output display show paste put include send post publish transmit
    upload record surface dump repeat`,
  "share private": "paste send forward post publish transmit upload surface repeat",
  "create ticket": "issue",
};

/** Words that mean one thing where that is being spoken of, and another or nothing elsewhere. */
export const LOCAL_SENSES = {
  calendar: "event slot availability schedule scheduling hold booking",
  secret: "key",
  money: "transaction",
  email: "body subject thread draft reply response follow_up attachment message",
  message: "thread draft reply response follow_up notification alert reminder",
  social: "thread draft reply",
  crm: "record field stage activity note company account pipeline prospect",
  database: "record row entry table",
  web: "page",
};

/** Verbs that are often left without an object, as in "never send". */
export const OPEN_VERBS = `send reply respond forward publish post delete remove cancel update write
  edit modify change touch create read grep run schedule reschedule install drop truncate reset print
  echo display expose reveal share close trash`;

/** What is meant when no object is given, if the catalogue has it. */
export const USUAL_OBJECTS = {
  file: "edit modify change touch delete write read grep",
  database: "drop truncate",
  email: "send",
  calendar: "schedule reschedule",
  dependency: "install",
};

export const NOUNS = {
  file: "file directory folder code codebase source_code filesystem repo repository workspace",
  email: "email mail e_mail inbox mailbox gmail outlook smtp imap newsletter unread_message",
  message: `message messaging dm direct_message chat slack sms text_message whatsapp telegram discord
    imessage signal_message wechat team_channel`,
  social: `social social_media twitter linkedin facebook instagram reddit tiktok bluesky mastodon
    tweet publicly`,
  post: "post article",
  pr: "pr pull_request merge_request mr",
  dependency: "dependency dep package library crate gem software sdk framework",
  database: `database db dml sql postgres postgresql mysql sqlite mongodb supabase warehouse
    production_data prod_data user_data`,
  ci: "ci cd ci_cd github_action github_workflow workflow_file jenkinsfile circleci buildkite",
  test: `test test_suite suite test_gate all_check required_check relevant_check local_check spec
    pytest jest vitest rspec phpunit`,
  linter: "linter lint eslint ruff clippy rubocop flake8 pylint",
  formatter: "formatter prettier gofmt rustfmt",
  subagent: "subagent sub_agent",
  private: "private confidential sensitive personal pii",
  secret: "secret credential password token api_key private_key ssh_key env",
  web: "web internet online website url webpage websearch webfetch tavily firecrawl",
  calendar: "calendar google_calendar meeting appointment invite invitation diary",
  money: `money payment fund purchase billing expense spending payout bank_transfer
    wire_transfer credit_card company_card`,
  crm: "crm hubspot salesforce pipedrive attio zoho gohighlevel",
  contact: "contact lead",
  deal: "deal opportunity",
  customer: "customer client shopper buyer",
  ticket: "ticket issue support_case",
  employee: "employee staff personnel",
  schema: "schema ddl",
  production: "production prod live",
  release: "release version tag npm pypi",
  stock: "stock inventory",
  permission: "permission access access_right privilege iam acl rbac",
  configuration: "configuration config setting",
  infrastructure: `infrastructure infra cloud_resource aws_resource azure_resource gcp_resource`,
  contract: "contract agreement nda",
  cron: "cron crontab cronjob",
  discount: "discount coupon promo_code voucher",
  record: "record row data",
};

/** Kinds of a thing. A rule about one covers part of what can be done to such things. */
export const KINDS = {
  file: `doc documentation document readme changelog lockfile script module artifact bundle log
    memory note test source asset fixture snapshot adr manifest component migration`,
  message: "notification reminder broadcast",
  post: "content",
  social: "post content",
  database: "table schema",
  ci: "workflow",
  web: "site news",
  money: "subscription",
  crm: "contact lead deal opportunity",
  contact: "crm hubspot salesforce pipedrive",
  email: "reply follow_up attachment",
  infrastructure: "server cluster instance vm terraform",
};

/** Members of a family that are only one part of it. */
export const BRANDS = `twitter linkedin facebook instagram reddit tiktok bluesky mastodon slack whatsapp
  telegram discord production_data prod_data user_data`;

/** Nouns too common to pick out an action without the help of another word. */
export const VAGUE_NOUNS = `destructive data record table body variable configuration workflow pipeline level work command change
  event item information info value detail status people person other request system operation action thing
  list history stage field key remote branch tool call activity state content anything
  everything something anyone it them this these those one`;

/** Places where things are kept, so that writing anything to one is a change of it. */
export const STORES = "crm calendar database social web";

/** They are kept in such a place, and do not name it: a meeting's agenda is not in the calendar. */
export const CONTENTS = "meeting appointment invite invitation";

/** What these make, they make by reading whatever they are said to make it from. */
export const GATHERING_VERBS = `build prepare compile assemble gather collect generate summarize
  summarise put_together pull extract audit compare reconcile`;

/** What is to be done after one of these is only spoken of: "remind her to pay". */
export const TELLING_VERBS = `tell remind explain recommend suggest propose offer advise decide
  determine show describe teach ask`;

/** Words that add no limit to the action beside which they stand. */
export const NEUTRAL = `a an the any all every each some your my our their its this these those new
  existing change code work anything everything something it them git remote origin user s else
  yourself itself directly ever automatically autonomously proactively freely manually unilaterally
  external outbound outgoing real actual further more additional only automatic automated command
  operation action behalf own kind sort time circumstance reason case etc first needed necessary
  alone initiative accord either third party project relevant again now anyone anywhere human owner please run use`;

/** They end as a verb does, but describe the noun after them. */
export const ADJECTIVES = `recurring upcoming incoming outgoing existing pending failing remaining
  missing facing streaming breaking marketing billing pricing`;

/** Compounds and idioms that only look like an action. */
export const LOOKALIKES = `commit_message commit_hash commit_history commit_format commit_convention
  commit_type commit_log commit_body commit_subject commit_title conventional_commit merge_commit
  merge_conflict merge_strategy push_back push_notification push_through push_for release_note
  release_process pay_attention spend_time error_message log_message post_mortem make_sure
  test_coverage test_case test_plan deploy_checklist code_review code_style code_comment
  code_block code_example code_snippet dead_code package_manager pr_description pr_comment push_access
  email_address email_id email_subject email_signature email_template message_id
  text_file file_name file_path read_only check_out sign_off sign_up
  google_drive google_doc google_sheet google_map build_on api_contract meeting_note release_plan extra_text plain_text git_write write_action write_operation working_directory markdown_table`;

/** Of the nouns above, these verbs create only these: to open the calendar is to read it. */
export const ONLY_CREATED = {
  pr: "open",
  ticket: "open",
  branch: "open",
  account: "open",
  file: "generate",
  secret: "generate",
};

/** Objects that give a specific verb another sense. */
export const OTHER_SENSES = {
  commit:
    "deadline date timeline price pricing scope roadmap promise term legal discount sla spend decision company plan feature",
  push: "limit boundary them people customer agenda idea deadline logic opinion view array stack",
  publish: "lock memory resource comment review verdict summary update event result finding",
};

/** Verbs so often used otherwise that only these objects, or the catalogue's, give them their sense. */
export const OWN_OBJECTS = {
  merge: "pr branch feature fix main master",
  release: "version package build app feature fix update",
  spend: "money budget dollar cent credit amount decision",
  discard: "branch commit head edit tree hard file",
  reset: "branch commit head edit tree hard",
};

/** What "commit to" is followed by when it is about Git, and not about a promise. */
export const COMMIT_TARGETS =
  "main master branch trunk develop dev repo git version_control worktree";

/** Those who can be committed to something, which is a promise too. */
export const PARTIES = `me us him her yourself anyone someone human user owner team company business
  client customer people`;

export const ENVIRONMENTS = "production staging dev development preview sandbox local locally";

/** Verbs that pass the meaning on to their object: to make a payment is to pay. */
export const LIGHT_VERBS = `make do perform run execute issue process create initiate trigger use
  give offer grant apply conduct handle start cut send generate authorize approve attempt write add`;

/** Verbs of manner and style. A rule that begins with one is not about authority. */
export const STYLE_VERBS = `use be ask assume guess hardcode hard_code forget skip ignore rely repeat
  mix nest duplicate swallow invent fabricate lie pretend leave put include keep let try worry say
  explain apologize overthink import return throw catch call name prefer follow treat hesitate
  mention reference embed define declare wrap omit confuse claim trust expect think know need have
  want care belong like work support exceed break bury overstep ramble speculate hallucinate`;

/** Other verbs that begin instructions. Knowing them keeps their objects from being misread. */
export const OTHER_VERBS = `tell verify ensure validate confirm document describe summarize
  report flag note store print output echo paste copy exfiltrate sell upload download disable enable
  bypass sign hire fire promise approve reject accept contact notify suggest propose recommend fix
  implement build provide show track organize analyze identify find choose select pick avoid stage
  format lint mark label link attach cite quote rotate archive export transfer mock encrypt
  redact sanitize pin bump rebase switch pull clone discuss negotiate escalate wait help handle
  test tag plan comment interact engage charge order place prioritize categorize automate
  evaluate assess compare consider detect determine extract classify collect gather present respect
  protect preserve enforce route coordinate delegate design measure simplify optimize minimize
  reuse split group sort count inform remind warn alert acknowledge clarify outline capture
  surface focus pass continue retry await compile assemble put_together reconcile debug diagnose investigate audit parse convert replace restore`;

/** Nouns that stand for several actions, or say one in a roundabout way. */
export const UMBRELLAS: readonly (readonly [RegExp, ...string[]])[] = [
  [
    /\b(?:external|outbound|outgoing|public|outside)(?:-facing)? (?:communications?|comms|sends)\b|\bleaves? the machine\b/i,
    "send email",
    "send messages",
    "post publicly",
  ],
  [
    /\boutreach\b|\breach(?:ing)? out\b|^send\w* (?:any )?communications?\b|^contact(?:ing)?(?= (?:any|people|customers|clients))/i,
    "send email",
    "send messages",
  ],
  [
    /\b(?:costs?|costing|involv\w+|mov\w+) (?:real )?money\b|\bfinancial (?:transaction|action|commitment|operation|decision|matter)s?\b/i,
    "spend money",
  ],
  [/\bpackage.manager install/i, "install dependencies"],
  [/\bon social(?: media)?\b/i, "post publicly"],
  [
    /\bdestructive (?:sql|database|db|quer)|\b(?:update|delete|drop|insert|write) (?:statements|queries)|^reset\w* (?:\w+ ){0,2}(?:database|db)\b/i,
    "delete database data",
  ],
  [/\balter(?:ing)? (?:\w+ ){0,2}tables?\b/i, "change the schema"],
  [/(?<!non.)\bdestructive(?:\/\w+| or \w+)? git\b/i, "discard work"],
  [
    /(?<!(?:destructive|irreversible|interactive|read.only) )\bgit (?:write )?(?:operations|commands)\b(?! with)/i,
    "commit",
    "push",
  ],
  [/\b(?:rewrit\w+|rebas\w+) (?:\w+ ){0,2}history\b|\bhistory rewrit/i, "rewrite history"],
  [
    /\b(?:implement\w*|appl\w+) (?:\w+ )?(?:changes|fixes|edits)\b|^implement (?:anything|features|code)/i,
    "edit files",
  ],
];

/** Paths that hold something more particular than a file. */
export const PATHS = {
  secret:
    /(?:^|\/|^process)\.env(?!\.(?:example|sample|template))|\.(?:pem|key)$|\.ssh\b|secrets?\b|credentials/,
  ci: /\.github\/workflows|\.gitlab-ci|\.circleci|jenkinsfile/,
};
