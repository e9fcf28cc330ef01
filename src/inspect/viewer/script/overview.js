// A strip beside a long picture, with all of it squeezed in. It shows where the reader is, and works as a scroll bar.

import { addTo } from "./collections.js";
import { byId, path } from "./dom.js";

export class Overview {
  #host = byId("overview");
  /** @type {Size} */
  #size = { width: 0, height: 0 };

  /** @param {(point: Point) => void} goTo takes a point of the picture */
  constructor(goTo) {
    /** @param {PointerEvent} event */
    const follow = (event) => {
      if (event.buttons !== 1) return;
      event.stopPropagation();
      if (event.type === "pointerdown") this.#host.setPointerCapture(event.pointerId);
      if (!this.#host.hasPointerCapture(event.pointerId)) return;
      const { x, y, width, height } = this.#host.getBoundingClientRect();
      goTo({
        x: ((event.clientX - x) / width) * this.#size.width,
        y: ((event.clientY - y) / height) * this.#size.height,
      });
    };
    this.#host.addEventListener("pointerdown", follow);
    this.#host.addEventListener("pointermove", follow);
  }

  /** @param {Picture} picture */
  show({ width, height, shapes }) {
    this.#size = { width, height };
    /** @type {Map<string, Rect[]>} */
    const byTone = new Map();
    for (const shape of shapes) if (shape.tone) addTo(byTone, shape.tone, shape);
    byId("overview-picture").setAttribute("viewBox", `0 0 ${width} ${height}`);
    byId("overview-shapes").replaceChildren(...[...byTone].map(([tone, rects]) => path(outlineOf(rects), tone)));
  }

  /** @param {Rect[]} rects the places of the choice and of the matches */
  mark(rects) {
    byId("overview-marks").setAttribute(
      "d",
      outlineOf(rects.map((rect) => ({ ...rect, x: 0, width: this.#size.width / 5 }))),
    );
  }

  /** @param {Rect} view the part of the picture that is on the screen */
  follow(view) {
    this.#host.hidden = this.#size.height < 2 * view.height;
    byId("overview-view").setAttribute("d", outlineOf([view]));
  }
}

/** @param {Rect[]} rects */
const outlineOf = (rects) =>
  rects.map(({ x, y, width, height }) => `M${x} ${y}h${width}v${height}h${-width}z`).join("");
