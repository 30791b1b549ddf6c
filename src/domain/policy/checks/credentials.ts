/** What readbacks and channels share: their addresses stay in the ledger for good. */
import { isHttp } from "../alerts.js";

export const CREDENTIAL_NAME =
  /(^|[-_])(auth(orization|entication)?|cookie|credentials?|jwt|sig(nature)?)$|token$|secret|passw(or)?d|(api|access|auth|private|subscription|functions)[-_]?key|^key$/i;
export const PERMANENT = "The ledger is permanent, so it must hold no credentials.";

export const isLiteral = (text: string) => !/^(\{[^{}]+\})?$/.test(text);

export function holdsCredentials(url: string): boolean {
  if (/:\/\/[^/?#]*@/.test(url)) return true;
  const query = new URLSearchParams(/\?([^#]*)/.exec(url)?.[1]);
  return [...query].some(([name, value]) => CREDENTIAL_NAME.test(name) && isLiteral(value));
}

export const variableFault = (name: string): string | undefined =>
  /^(?!whsec_)[a-z_]\w*$/i.test(name)
    ? undefined
    : "This is not the name of an environment variable. Write it as API_TOKEN, without $.";

export const httpFault = (address: string): string | undefined =>
  isHttp(address) ? undefined : "This is not an HTTP address. Write it as https://host/path.";
