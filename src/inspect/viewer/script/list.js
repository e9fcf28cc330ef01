// A scrolling list that keeps only its visible rows in the document.

import { div } from "./dom.js";

export const ROW_HEIGHT = 18;

/** @template T */
export class List {
  /** @type {T[]} */
  items = [];
  /** @type {Map<number, HTMLElement>} */
  #drawn = new Map();
  #content = div("list-content");

  /** @param {HTMLElement} host @param {(item: T, index: number) => HTMLElement} draw */
  constructor(host, draw, rowHeight = ROW_HEIGHT) {
    this.host = host;
    this.draw = draw;
    this.rowHeight = rowHeight;
    host.append(this.#content);
    host.addEventListener("scroll", () => this.#fill());
    new ResizeObserver(() => this.#fill()).observe(host);
  }

  /** Draws the rows afresh. @param {T[]} items */
  show(items = this.items) {
    this.items = items;
    this.#content.style.height = `${items.length * this.rowHeight}px`;
    this.host.classList.toggle("empty", items.length === 0);
    this.#content.replaceChildren();
    this.#drawn.clear();
    this.#fill();
  }

  /** Scrolls to the first of some rows, unless one of them is in sight. @param {number[]} indexes */
  reveal(indexes) {
    const { scrollTop, clientHeight } = this.host;
    const tops = indexes.filter((index) => index >= 0).map((index) => index * this.rowHeight);
    if (tops.length === 0 || tops.some((top) => top >= scrollTop && top + this.rowHeight <= scrollTop + clientHeight)) {
      return;
    }
    this.host.scrollTop = tops[0] - clientHeight / 3;
    this.#fill();
  }

  #fill() {
    const { scrollTop, clientHeight } = this.host;
    const spare = 10;
    const first = Math.max(0, Math.floor(scrollTop / this.rowHeight) - spare);
    const end = Math.min(this.items.length, Math.ceil((scrollTop + clientHeight) / this.rowHeight) + spare);
    for (const [index, row] of this.#drawn) {
      if (index >= first && index < end) continue;
      row.remove();
      this.#drawn.delete(index);
    }
    // Backwards, so that each row can go before its follower and the document stays in reading order.
    for (let index = end - 1; index >= first; index--) {
      if (this.#drawn.has(index)) continue;
      const row = this.draw(this.items[index], index);
      row.style.top = `${index * this.rowHeight}px`;
      this.#content.insertBefore(row, this.#drawn.get(index + 1) ?? null);
      this.#drawn.set(index, row);
    }
  }
}
