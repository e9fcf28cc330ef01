// Pans and zooms a picture, and keeps only the shapes that are in sight in the document.

import { cheapest, clamp } from "./collections.js";
import { byId } from "./dom.js";
import { Overview } from "./overview.js";

const MARGIN = 24;
const LARGEST_SCALE = 2.5;
/** A long picture is not shrunk to fewer pixels across than this. */
const NARROWEST = 80;
/** Below this scale rows cannot be read, and only the marked ones are drawn. */
const LEGIBLE_SCALE = 0.33;

/** @param {Rect} a @param {Rect} b */
const overlap = (a, b) =>
  a.x <= b.x + b.width && b.x <= a.x + a.width && a.y <= b.y + b.height && b.y <= a.y + a.height;

/**
 * The nearest offset that centres a small picture, or lets a large one fill the screen.
 * @param {number} offset @param {number} room how much longer the screen is than the picture
 */
const withoutBlank = (offset, room) => (room > 2 * MARGIN ? room / 2 : clamp(offset, room - MARGIN, MARGIN));

export class Canvas {
  /** @type {Picture} */
  picture = { width: 0, height: 0, shapes: [], places: new Map(), notice: "" };
  /** A point of the picture is on the screen at `point * scale + origin`. */
  #origin = { x: MARGIN, y: MARGIN };
  #scale = 1;
  /** @type {Map<Shape, { drawn: Element, classes: string }>} */
  #shown = new Map();
  #frame = 0;
  #host = byId("canvas");
  #overview = new Overview(({ x, y }) => {
    const view = this.#view();
    const left = clamp(x - view.width / 2, 0, this.picture.width - view.width);
    const across = view.width < this.picture.width ? view.x - left + MARGIN : 0;
    this.pan(across * this.#scale, (view.y + view.height / 2 - y) * this.#scale);
  });

  constructor() {
    new ResizeObserver(() => this.#paintSoon()).observe(this.#host);
    this.#host.addEventListener("wheel", (event) => this.#wheel(event), { passive: false });
    this.#host.addEventListener("pointerdown", (event) => this.#drag(event));
  }

  /**
   * Changes the picture. The first of `anchors` that is in sight in the old one and is in the new one stays where
   * it is on the screen; failing that, the node nearest to the middle does.
   * @param {Picture} picture @param {Iterable<number>} anchors
   * @returns {boolean} whether a node stayed
   */
  show(picture, anchors) {
    const view = this.#view();
    const pairs = [...this.picture.places].flatMap(([id, from]) => {
      const to = picture.places.get(id);
      return to ? [{ id, from, to }] : [];
    });
    const preferred = new Set(anchors);
    const anchor =
      pairs.find(({ id, from }) => preferred.has(id) && overlap(from, view)) ??
      cheapest(pairs, ({ from }) => Math.hypot(from.x - view.x, from.y - view.y - view.height / 3));
    if (anchor) this.pan((anchor.from.x - anchor.to.x) * this.#scale, (anchor.from.y - anchor.to.y) * this.#scale);
    for (const { drawn } of this.#shown.values()) drawn.remove();
    this.#shown.clear();
    this.picture = picture;
    this.#overview.show(picture);
    return anchor !== undefined;
  }

  /** Shows as much of the picture as can still be made out. */
  fit() {
    this.zoom(this.#fittingScale() / this.#scale);
    this.#dropBlank();
  }

  /** Shows the whole picture, or its top if that would take a scale below `smallest`. @param {number} smallest */
  start(smallest) {
    this.#scale = Math.max(smallest, this.#fittingScale());
    this.#origin = { x: MARGIN, y: MARGIN };
    this.#dropBlank();
    this.#paintSoon();
  }

  /**
   * Brings the first of some nodes into sight, unless one is there.
   * @param {Iterable<number>} ids @param {boolean} enlarge whether to zoom in if it could not be read
   */
  reveal(ids, enlarge) {
    const places = [...ids].flatMap((id) => this.picture.places.get(id) ?? []);
    const place = cheapest(places, ({ y }) => y);
    if (!place) return;
    const legible = !enlarge || this.#scale >= LEGIBLE_SCALE;
    if (!legible) this.#scale = 1;
    const view = this.#view();
    /** @param {Rect} rect */
    const fitsAcross = ({ x, width }) => x >= view.x && x + Math.min(width, view.width / 2) <= view.x + view.width;
    /** @param {Rect} rect */
    const fitsDown = ({ y, height }) => y >= view.y && y + height <= view.y + view.height;
    if (legible && places.some((each) => fitsAcross(each) && fitsDown(each))) return;
    if (!legible || !fitsAcross(place)) {
      this.#origin.x = Math.max(MARGIN, ((view.width - place.width) / 2) * this.#scale) - place.x * this.#scale;
    }
    if (!legible || !fitsDown(place)) this.#origin.y = (view.height * 0.4 - place.y) * this.#scale;
    this.#paintSoon();
  }

  /** Shows in the overview where some nodes are. @param {number[]} ids */
  pinpoint(ids) {
    this.#overview.mark(ids.flatMap((id) => this.picture.places.get(id) ?? []));
  }

  /** @param {number} right @param {number} down */
  pan(right, down) {
    this.#origin = { x: this.#origin.x + right, y: this.#origin.y + down };
    this.#paintSoon();
  }

  /** @param {number} factor */
  zoom(factor, x = this.#host.clientWidth / 2, y = this.#host.clientHeight / 2) {
    const scale = clamp(this.#scale * factor, Math.min(0.2, this.#fittingScale()), LARGEST_SCALE);
    const grown = scale / this.#scale;
    this.#scale = scale;
    this.pan((x - this.#origin.x) * (1 - grown), (y - this.#origin.y) * (1 - grown));
    if (factor < 1) this.#dropBlank();
  }

  /** Shows more of the picture in the place of the space around it. */
  #dropBlank() {
    const [width, height] = [this.picture.width * this.#scale, this.picture.height * this.#scale];
    this.#origin.x = withoutBlank(this.#origin.x, this.#host.clientWidth - width);
    this.#origin.y = withoutBlank(this.#origin.y, this.#host.clientHeight - height);
  }

  /** Draws what is in sight, with its current marks. */
  paint() {
    cancelAnimationFrame(this.#frame);
    this.#frame = 0;
    this.#keepInSight();
    const view = this.#view();
    const legible = this.#scale >= LEGIBLE_SCALE;
    this.#overview.follow(view);
    const world = byId("world");
    const [x, y] = [this.#origin.x, this.#origin.y].map(Math.round);
    world.style.transform = `translate(${x}px, ${y}px) scale(${this.#scale})`;
    world.classList.toggle("far", !legible);
    world.style.setProperty("--pixel", `${legible ? 1 : 1 / this.#scale}px`);
    for (const shape of this.picture.shapes) {
      const inSight = overlap(shape, view);
      const marks = (inSight && shape.marks?.()) || "";
      let shown = this.#shown.get(shape);
      if (inSight && (legible || marks || shape.layer !== "rows")) {
        shown ??= this.#draw(shape);
        const classes = `${shown.classes} ${marks}`;
        if (shown.drawn.getAttribute("class") !== classes) shown.drawn.setAttribute("class", classes);
      } else if (shown) {
        shown.drawn.remove();
        this.#shown.delete(shape);
      }
    }
  }

  /** @param {Shape} shape */
  #draw(shape) {
    const drawn = shape.draw();
    if (shape.layer !== "edges") {
      const [left, top, width, height] = [shape.x, shape.y, shape.width, shape.height].map((length) => `${length}px`);
      Object.assign(drawn.style, { left, top, width, height });
    }
    byId(shape.layer).append(drawn);
    const shown = { drawn, classes: drawn.getAttribute("class") ?? "" };
    this.#shown.set(shape, shown);
    return shown;
  }

  #paintSoon() {
    this.#frame ||= requestAnimationFrame(() => this.paint());
  }

  /** The picture cannot be pushed off the screen. */
  #keepInSight() {
    const kept = 2 * MARGIN;
    this.#origin.x = clamp(this.#origin.x, kept - this.picture.width * this.#scale, this.#host.clientWidth - kept);
    this.#origin.y = clamp(this.#origin.y, kept - this.picture.height * this.#scale, this.#host.clientHeight - kept);
  }

  #fittingScale() {
    const [across, down] = [this.#host.clientWidth, this.#host.clientHeight].map((n) => Math.max(1, n - 2 * MARGIN));
    return Math.min(
      1,
      across / this.picture.width,
      Math.max(down / this.picture.height, NARROWEST / this.picture.width),
    );
  }

  /** The part of the picture that is on the screen. @returns {Rect} */
  #view() {
    const screen = [-this.#origin.x, -this.#origin.y, this.#host.clientWidth, this.#host.clientHeight];
    const [x, y, width, height] = screen.map((length) => length / this.#scale);
    return { x, y, width, height };
  }

  /** @param {WheelEvent} event */
  #wheel(event) {
    event.preventDefault();
    const { left, top } = this.#host.getBoundingClientRect();
    if (event.ctrlKey || event.metaKey) {
      this.zoom(Math.exp(-clamp(event.deltaY, -30, 30) / 120), event.clientX - left, event.clientY - top);
    } else if (event.shiftKey) this.pan(-(event.deltaX || event.deltaY), 0);
    else this.pan(-event.deltaX, -event.deltaY);
  }

  /** @param {PointerEvent} start */
  #drag(start) {
    if (start.button === 2) return;
    let last = start;
    const ended = new AbortController();
    const { signal } = ended;
    /** @param {PointerEvent} event */
    const move = (event) => {
      const [right, down] = [event.clientX - last.clientX, event.clientY - last.clientY];
      if (last === start && Math.hypot(right, down) < 4) return;
      // Capturing also keeps the end of the drag from counting as a click on a node.
      this.#host.setPointerCapture(event.pointerId);
      this.pan(right, down);
      last = event;
    };
    window.addEventListener("pointermove", move, { signal });
    for (const end of ["pointerup", "pointercancel"]) window.addEventListener(end, () => ended.abort(), { signal });
  }
}
