// Makes pages with the `seaway` command, and opens them in the Chromium on PATH.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

/** @typedef {import("playwright-core").Page} Page */

/** @param {string} path */
export const repository = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url));

export const folder = mkdtempSync(join(tmpdir(), "sea way é."));
process.on("exit", () => rmSync(folder, { recursive: true }));

/** @param {string[]} args */
export function seaway(...args) {
  const command = ["run", "--quiet", "--package", "seaway-cli", "--", ...args];
  return execFileSync("cargo", command, { cwd: repository(""), encoding: "utf8", maxBuffer: Infinity });
}

let pages = 0;

/** The URL of a new page. @param {string[]} args those of `seaway compile` */
export function compilePage(...args) {
  const file = join(folder, `${pages++}.html`);
  seaway("compile", ...args, "--emit", "html", "-o", file);
  return pathToFileURL(file).href;
}

export const launch = () =>
  chromium.launch({
    executablePath: execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim(),
    args: [
      "--disable-gpu",
      "--disable-quic",
      "--no-first-run",
      "--disable-background-networking",
      "--disable-component-update",
      "--disable-sync",
    ],
  });

/**
 * Uses a page, and fails if it logs anything, opens a dialog, or asks for anything but itself.
 * @param {import("playwright-core").Browser} browser @param {string} url @param {(page: Page) => Promise<unknown>} use
 */
export async function visit(browser, url, use) {
  const page = await browser.newPage({ viewport: { width: 1440, height: 860 } });
  /** @type {string[]} */
  const faults = [];
  page.on("console", (message) => faults.push(message.text()));
  page.on("pageerror", (error) => faults.push(error.stack ?? error.message));
  page.on("dialog", (dialog) => faults.push(`dialog: ${dialog.message()}`));
  page.on("request", (request) => {
    if (request.url().split("#")[0] !== url.split("#")[0]) faults.push(`request: ${request.url()}`);
  });
  try {
    await page.goto(url);
    await use(page);
  } finally {
    await page.close();
    assert.deepEqual(faults, []);
  }
}
