/** Markdown as elements. The parser knows no HTML, links or images, so those stay text. */
import MarkdownIt from "markdown-it";
import { type ComponentChild, h } from "preact";
import { useMemo } from "preact/hooks";

const parser = new MarkdownIt("zero").enable([
  "heading",
  "list",
  "emphasis",
  "backticks",
  "escape",
  "entity",
]);

type Token = ReturnType<typeof parser.parse>[number];

/** The prose starts at the second level, and stands under a heading of that level. */
const tagOf = ({ tag }: Token) => tag.replace(/^h([1-5])$/, (_, level) => `h${Number(level) + 1}`);

function leafOf(token: Token): ComponentChild {
  if (token.children) return elementsOf(token.children);
  if (token.type === "code_inline") return <code>{token.content}</code>;
  return token.type === "softbreak" ? " " : token.content;
}

function elementsOf(tokens: readonly Token[]): ComponentChild[] {
  const open: ComponentChild[][] = [[]];
  for (const token of tokens) {
    if (token.hidden) continue;
    if (token.nesting === 1) open.push([]);
    else {
      const element = token.nesting === 0 ? leafOf(token) : h(tagOf(token), null, open.pop());
      open.at(-1)?.push(element);
    }
  }
  return open[0] ?? [];
}

export function Prose({ text }: { text: string }) {
  const elements = useMemo(() => elementsOf(parser.parse(text, {})), [text]);
  return <div class="prose">{elements}</div>;
}
