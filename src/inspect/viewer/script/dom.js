// Makes elements. Text from the dump enters the page only through here, as text nodes and attribute values.

/** @typedef {Node | string | false | null | undefined} Child */

/**
 * @param {string} tag
 * @param {string} className
 * @param {Child[]} children
 */
export function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  for (const child of children) if (child) made.append(child);
  return made;
}

/** @param {string} className @param {Child[]} children */
export const div = (className, ...children) => element("div", className, ...children);

/** @param {string} className @param {Child[]} children */
export const span = (className, ...children) => element("span", className, ...children);

/** @param {string} tag @param {string} className @param {SVGElement[]} children */
export function svgElement(tag, className, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  made.setAttribute("class", className);
  made.append(...children);
  return made;
}

/** @param {string} data @param {string} className */
export function path(data, className) {
  const made = svgElement("path", className);
  made.setAttribute("d", data);
  return made;
}

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {string} id */
export const inputById = (id) => /** @type {HTMLInputElement} */ (byId(id));

/**
 * @template {Element} T
 * @param {T} target @param {() => void} action
 */
export function onClick(target, action) {
  target.classList.add("clickable");
  target.addEventListener("click", (event) => {
    event.stopPropagation();
    action();
  });
  return target;
}

/** @param {HTMLElement} target @param {string} title */
export function titled(target, title) {
  target.title = title;
  return target;
}

/** @param {number} count @param {string} noun */
export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
