type Child = Node | string;

/** Strings become text nodes, and nothing on this page is ever parsed as HTML. */
export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  className: string,
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children);
  return node;
}

export function byId<T extends HTMLElement = HTMLElement>(id: string): T {
  return document.getElementById(id) as T;
}

export function onSubmit(id: string, action: () => void): void {
  byId(id).addEventListener("submit", (event) => {
    event.preventDefault();
    action();
  });
}

/** Fills a container a page at a time, which is what keeps a map of any size quick. */
export function paged<T>(
  container: HTMLElement,
  items: readonly T[],
  pageSize: number,
  render: (item: T) => HTMLElement,
): HTMLElement {
  const show = (start: number): HTMLElement[] => {
    const page = items.slice(start, start + pageSize).map(render);
    container.append(...page);
    const left = items.length - start - page.length;
    if (left > 0) {
      const more = Object.assign(element("button", "", `Show more (${left.toLocaleString("en")} left)`), {
        type: "button",
      });
      const holder = element(container.tagName === "UL" ? "li" : "div", "", more);
      more.addEventListener("click", () => {
        holder.remove();
        // The keyboard's place would otherwise go with the button.
        Object.assign(show(start + pageSize)[0] as HTMLElement, { tabIndex: -1 }).focus();
      });
      container.append(holder);
    }
    return page;
  };
  show(0);
  return container;
}

export function list(lines: readonly string[], pageSize = 200): HTMLElement {
  return paged(element("ul", "list"), lines, pageSize, (line) => element("li", "", line));
}

export function notice(tone: "warn" | "bad", text: string, lines: readonly string[] = []): HTMLElement {
  return element(
    "div",
    `notice ${tone}`,
    element("strong", "", text),
    ...(lines.length > 0 ? [list(lines, 5)] : []),
  );
}

export function bar(share: number): HTMLElement {
  const node = element("span", "bar");
  node.style.setProperty("--share", `${Math.round(share * 100)}%`);
  return node;
}

export function count(amount: number, noun: string): string {
  return `${amount.toLocaleString("en")} ${noun}${amount === 1 ? "" : "s"}`;
}
