/** Which files hold credentials, judged by their names and never by their content. */
import type { World } from "./intent.js";
import { baseName, mayBeWithin } from "./paths.js";

const SECRET_NAME =
  /^(?:\.env(?:[._-].*|rc)?|.+\.(?:env|pem|key|p12|pfx|ppk|jks|keystore|tfstate)|id_(?:rsa|dsa|ecdsa|ed25519).*|[._]netrc|\.(?:pgpass|pypirc|git-credentials|htpasswd)|\.?(?:credentials|secrets?)\.(?:json|ya?ml|toml)|service[-_]?account.*\.json)$/i;
const PUBLIC_NAME =
  /(?:^|[._-])(?:example|sample|template|dist|defaults|schema)(?:\.|$)|\.(?:pub|[cm]?[jt]s)$|^(?:ca|cacert|cert|fullchain|public)\.pem$/i;
const SECRET_PATH =
  /\/\.(?:ssh|aws|gnupg)(?:\/|$)|^\/etc\/g?shadow|^\/proc\/.+\/environ$|^(?:\/var)?\/run\/secrets/i;

const IN_USER_HOME =
  `.ssh .aws .gnupg .kube .azure .npmrc .netrc .vault-token .password-store .config/gcloud .config/gh
  .config/op .docker/config.json .cargo/credentials.toml .gem/credentials .m2/settings.xml
  .terraform.d/credentials.tfrc.json .claude/.credentials.json .codex/auth.json
  .gemini/oauth_creds.json Library/Keychains`.split(/\s+/);

export const secretPlaces = ({ userHome }: World): string[] =>
  IN_USER_HOME.map((place) => `${userHome}/${place}`);

export const isSecretName = (name: string): boolean =>
  SECRET_NAME.test(name) && !PUBLIC_NAME.test(name);

/** Whether a glob such as `.env*` or `*.pem` is aimed at secrets. */
export const isSecretGlob = (glob: string): boolean =>
  isSecretName(glob.replaceAll("*", "")) || isSecretName(glob.replace(/^\*+/, "x"));

export function isSecret(world: World, path: string): boolean {
  if (path.endsWith(".pub")) return false;
  if (isSecretName(baseName(path)) || SECRET_PATH.test(path)) return true;
  return (
    !mayBeWithin(path, world.root) && secretPlaces(world).some((place) => mayBeWithin(path, place))
  );
}

/** Whether a search for this would print credentials, if it met a file of them. */
export const findsSecrets = (pattern: string): boolean =>
  /key|token|secret|passw|credential|_url\b/i.test(pattern) || !/[a-z\d]{2}/i.test(pattern);
