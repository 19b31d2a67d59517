export const WIDTH = 1100;

/** Strings become text nodes, never markup. */
export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Partial<HTMLElementTagNameMap[Tag]>,
  ...children: (Node | string)[]
): HTMLElementTagNameMap[Tag] {
  const created = Object.assign(document.createElement(tag), properties);
  created.append(...children);
  return created;
}

export function section(title: string, caption: string, ...children: Node[]): HTMLElement {
  return element('section', {}, element('h2', {}, title), element('p', {}, caption), ...children);
}

/** The largest unit in which the longest time is still a handful. */
export function unitFor(longestMs: number): { name: string; ms: number } {
  if (longestMs > 5 * 3_600_000) return { name: 'hours', ms: 3_600_000 };
  return longestMs > 300_000 ? { name: 'minutes', ms: 60_000 } : { name: 'seconds', ms: 1000 };
}
