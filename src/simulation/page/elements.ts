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

export function pickerOf(options: string[], onPick: (index: number) => void): HTMLSelectElement {
  const select = element('select', {}, ...options.map((option) => element('option', {}, option)));
  select.addEventListener('change', () => onPick(select.selectedIndex));
  return select;
}

/** One choice's view at a time, under a picker if there are several. */
export function switchable<Choice>(
  label: string,
  choices: Choice[],
  nameOf: (choice: Choice) => string,
  viewOf: (choice: Choice) => Element[],
): Element[] {
  const view = element('div', {});
  const show = (index: number): void => view.replaceChildren(...viewOf(choices[index] as Choice));
  show(0);
  return choices.length > 1 ? [element('label', {}, label, pickerOf(choices.map(nameOf), show)), view] : [view];
}
