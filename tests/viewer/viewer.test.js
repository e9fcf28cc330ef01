// Uses the viewer as a reader does.

import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { fileURLToPath, pathToFileURL } from "node:url";
import { compilePage, folder, launch, repository, seaway, visit } from "./browser.js";

/** @typedef {import("playwright-core").Page} Page */

const browser = await launch();
after(() => browser.close());

const SAMPLE = [
  repository("tests/viewer/Sample.java"),
  "--method",
  "Sample::sumOfSquares",
  "--disable",
  "vectorize_loops,unroll_loops",
];
const sample = compilePage(...SAMPLE);

/** @param {Page} page @param {string} selector */
const texts = (page, selector) => page.locator(selector).allTextContents();

/** @param {Page} page @param {string} selector */
const textOf = async (page, selector) => (await texts(page, selector)).join("\n");

/**
 * Clicks the first row with some text, beside any link in it.
 * @param {Page} page @param {string} selector @param {string} hasText
 */
const clickRow = (page, selector, hasText) =>
  page
    .locator(selector, { hasText })
    .first()
    .click({ position: { x: 7, y: 8 } });

/** @param {Page} page @param {string} name */
const clickPhase = (page, name) => page.locator(`[data-phase="${name}"]`).click();

/** @param {Page} page @param {string} selector */
const boxOf = async (page, selector) => (await page.locator(selector).boundingBox()) ?? assert.fail(selector);

/** Waits for the picture to be drawn again. @param {Page} page */
const nextFrame = (page) => page.evaluate(() => new Promise((done) => requestAnimationFrame(done)));

/** @param {string} name @param {string} text */
function written(name, text) {
  writeFileSync(join(folder, name), text);
  return join(folder, name);
}

test("it opens on the blocks of the last phase", () =>
  visit(browser, sample, async (page) => {
    assert.match(await page.title(), /^Sample::sumOfSquares/);
    assert.equal(await textOf(page, "#phases .chosen"), "emit");
    assert.match(await textOf(page, "#rows .head"), /b0: Start/);
    assert.equal(await page.locator("#frames .loop").count(), 1);
    assert.equal(await page.locator("#failure").isVisible(), false);
  }));

test("a slow path is cold even in a hot loop", () => {
  const source = `class Slow {
    static Object last;
    static void fill(int n) {
      for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) for (int k = 0; k < n; k++) last = new Object();
    }
  }`;
  const url = compilePage(written("Slow.java", source), "--method", "Slow::fill");
  return visit(browser, `${url}#query=CallHelper`, async (page) => {
    await page.keyboard.press("n");
    const [, block] = (await textOf(page, "#details")).match(/blockb(\d+) ×[^,]*, in loop/) ?? assert.fail();
    assert.equal(await page.locator(`#rows .cold[data-node="${block}"]`).count(), 1);
  });
});

test("phases count their differences as the diff does", () =>
  visit(browser, sample, async (page) => {
    const diff = seaway("compile", ...SAMPLE, "--emit", "diff");
    const summaries = [...diff.matchAll(/^@@ (\w+): (?:(\d+) removed, (\d+) added, (\d+) changed|no change)$/gm)];
    assert.ok(summaries.length > 10);
    for (const [, name, removed, added, changed] of summaries) {
      const expected = [`+${added}`, `−${removed}`, `~${changed}`].filter((count) => /^.[1-9]/.test(count));
      assert.deepEqual(await texts(page, `[data-phase="${name}"] .count`), expected, name);
      assert.equal(await page.locator(`.idle[data-phase="${name}"]`).count(), expected.length === 0 ? 1 : 0, name);
    }
  }));

test("a macro node is followed to the phase that removes it", () =>
  visit(browser, sample, async (page) => {
    await clickPhase(page, "parse");
    await clickRow(page, "#rows .node:has(.macro)", "valueOf");
    assert.match(await textOf(page, "#details"), /added byparse.*removed byescape_analysis/);
    const before = await boxOf(page, "#rows .chosen");
    await page.locator("#details .reference", { hasText: "escape_analysis" }).click();
    assert.match(await textOf(page, "#rows .removed.chosen"), /valueOf/);
    assert.deepEqual((await boxOf(page, "#rows .chosen")).y, before.y);
    await page.keyboard.press("3");
    assert.match(await textOf(page, "#changes .removed"), /valueOf/);
    await page.keyboard.press("d");
    assert.deepEqual(await texts(page, "#rows .removed"), []);
  }));

test("bytecode, nodes and assembly lead to each other", () =>
  visit(browser, sample, async (page) => {
    await clickRow(page, "#bytecode .scope", "square");
    await clickRow(page, "#bytecode .row", "imul");
    assert.match(await textOf(page, "#assembly .linked"), /imul/);
    await clickRow(page, "#rows .linked", "Mul");
    assert.match(await textOf(page, "#details"), /Sample::square @2.*inlined at Sample::sumOfSquares/);
    assert.match(await textOf(page, "#bytecode .linked"), /imul/);
    await page.keyboard.press("Escape");
    assert.deepEqual(await texts(page, ".linked"), []);
    await clickRow(page, "#assembly .instruction", "imul");
    assert.match(await textOf(page, "#rows .chosen"), /Mul/);
    assert.match(await textOf(page, "#bytecode .linked"), /imul/);
  }));

test("a click follows an edge, and a second one comes back", () =>
  visit(browser, sample, async (page) => {
    await clickPhase(page, "gvn");
    const edge = await page.locator("#edges .back .grip").boundingBox();
    assert.ok(edge);
    for (const end of [/Loop/, /Region/]) {
      await page.mouse.click(edge.x + 3, edge.y + edge.height / 2);
      assert.match(await textOf(page, "#rows .chosen"), end);
    }
  }));

test("search steps through nodes and assembly, and finds ids and types", () =>
  visit(browser, sample, async (page) => {
    await page.keyboard.press("/");
    await page.keyboard.type("mul");
    await page.keyboard.press("Enter");
    // One node, and an instruction in each copy of the tiny loop.
    assert.equal(await textOf(page, "#match-count"), "1 of 3");
    const name = await textOf(page, "#rows .chosen .name");
    await page.keyboard.press("Enter");
    assert.match(await textOf(page, "#assembly .chosen"), /imul/);
    await page.keyboard.press("Shift+Enter");
    assert.equal(await textOf(page, "#match-count"), "1 of 3");
    await page.fill("#search", name);
    assert.match(await textOf(page, "#matches .row"), /^%\d+ = Mul[^\n]*$/);
    await page.fill("#search", "non_null int[]");
    assert.match(await textOf(page, "#matches .row"), /Cast/);
    await page.fill("#search", "Phi 0");
    assert.equal(await textOf(page, "#match-count"), "2");
    await page.fill("#search", "macro");
    const phases = await texts(page, "#phases .match .line");
    assert.ok(phases.includes("gvn") && !phases.includes("escape_analysis"), `${phases}`);
    await page.fill("#search", "no such thing");
    await page.keyboard.press("Enter");
    assert.equal(await textOf(page, "#match-count"), "0");
  }));

test("the neighbourhood grows, shrinks, and hides states", () =>
  visit(browser, `${sample}#query=Guard&steps=1`, async (page) => {
    await page.keyboard.press("n");
    await page.getByRole("button", { name: "Neighbourhood" }).click();
    /** @param {string} key @param {string} selector */
    const countAfter = async (key, selector) => {
      for (const each of [key, "f"]) await page.keyboard.press(each);
      await nextFrame(page);
      return page.locator(selector).count();
    };
    const near = await countAfter("g", ".card");
    assert.match(await textOf(page, ".card.chosen"), /Guard/);
    assert.equal(await page.locator("#edges .control").count(), 2);
    assert.ok((await countAfter("]", ".card")) > near);
    assert.match(await textOf(page, ".card.constant"), /null/);
    assert.equal(await countAfter("[", ".card"), near);
    assert.equal(await countAfter("s", ".card.state"), 1);
    assert.equal(await countAfter("s", ".card.state"), 0);
    await page.locator(".more").first().click();
    assert.ok((await countAfter("g", ".card")) > near);
  }));

test("decisions stand at their bytecode, and in a list that can be filtered", () =>
  visit(browser, sample, async (page) => {
    assert.match(await textOf(page, "#bytecode .decided"), /inlined/);
    await page.getByRole("button", { name: "Decisions" }).click();
    await page.selectOption("#decision-kind", "inlined");
    await page.fill("#decision-words", "Sample::square");
    assert.deepEqual(await texts(page, "#decision-list .verdict"), ["inlined"]);
    await page.locator("#decision-list .decision").click();
    assert.equal(await page.locator("#phases .chosen").getAttribute("data-phase"), "parse");
    assert.match(await textOf(page, "#bytecode .chosen"), /invokestatic.*square/);
  }));

test("the URL keeps the view, and nonsense in it is ignored", async () => {
  await visit(browser, `${sample}#query=Mul`, async (page) => {
    for (const key of ["K", "n", "g"]) await page.keyboard.press(key);
    const shown = await textOf(page, ".chosen");
    assert.match(shown, /Mul/);
    await page.reload();
    assert.equal(await textOf(page, ".chosen"), shown);
    await page.keyboard.press("Escape");
    await page.goBack();
    assert.equal(await textOf(page, ".chosen"), shown);
  });
  await visit(browser, `${sample}#phase=%&node=99999&at=77:1&line=1000000&steps=x&tab=y`, async (page) => {
    assert.deepEqual(await texts(page, ".chosen"), ["emit"]);
  });
});

test("the help opens, the theme switches, and dragging pans without choosing", () =>
  visit(browser, sample, async (page) => {
    await page.keyboard.press("?");
    await page.getByRole("button", { name: "Close" }).click();
    assert.equal(await page.locator("#help").isVisible(), false);
    const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
    const light = await background();
    await page.keyboard.press("t");
    assert.notEqual(await background(), light);
    const start = await boxOf(page, '#rows [data-node="0"]');
    await page.mouse.move(start.x + 5, start.y + 5);
    await page.mouse.down();
    await page.mouse.move(start.x + 45, start.y + 65, { steps: 2 });
    await page.mouse.up();
    await nextFrame(page);
    const end = await boxOf(page, '#rows [data-node="0"]');
    assert.deepEqual([end.x - start.x, end.y - start.y].map(Math.round), [40, 60]);
    assert.deepEqual(await texts(page, "#rows .chosen"), []);
  }));

test("names stay text", async () => {
  const name = `</script><!--<img src=x onerror=alert(1)>a"b&amp;`;
  const quoted = JSON.stringify(name);
  const text = `class ${quoted}\nfield ${quoted}::${quoted}: int
    graph ${quoted}(x: ${quoted}): int\n y = Load(${quoted}::${quoted}) x\n Return y\n`;
  await visit(browser, compilePage(written("names.ir", text)), async (page) => {
    await clickPhase(page, "parse");
    await page.fill("#search", "<img");
    await page.keyboard.press("Enter");
    await page.getByRole("button", { name: "Neighbourhood" }).click();
    assert.ok((await page.title()).includes(name));
    for (const part of ["#method", ".card", "#details", "#matches"]) {
      assert.ok((await textOf(page, part)).includes("</script><!--<img src=x onerror=alert(1)>"), part);
    }
    assert.equal(await page.locator("img").count(), 0);
    assert.equal(await page.locator("script").count(), 2);
  });
});

/** The sample's page with another dump, as a pass with a fault would leave it. @param {(dump: Dump) => void} spoil */
function spoiled(spoil) {
  const page = readFileSync(fileURLToPath(sample), "utf8").replace(/(?<=application\/json">)[^<]*/, (json) => {
    const dump = JSON.parse(json);
    spoil(dump);
    return JSON.stringify({ ...dump, code: null, failure: "a <b>fault</b>" }).replaceAll("<", "\\u003c");
  });
  return pathToFileURL(written("spoiled.html", page)).href;
}

test("a failure is shown, with a broken graph or with none", async () => {
  /** @param {Dump} dump */
  const breakGraphs = (dump) => {
    for (const graph of dump.graphs) {
      graph.blocks = [];
      graph.nodes = graph.nodes.filter((node) => node.op !== "Phi").map((node) => ({ ...node, block: null }));
    }
  };
  await visit(browser, spoiled(breakGraphs), async (page) => {
    assert.equal(await textOf(page, "#failure"), "The compilation gave up: a <b>fault</b>");
    assert.match(await textOf(page, "#notice"), /broken/);
    await clickRow(page, "#rows .node", "Mul");
    for (const key of "g]]sK") await page.keyboard.press(key);
    assert.match(await textOf(page, ".card.chosen"), /Mul/);
  });
  const noGraphs = spoiled((dump) => Object.assign(dump, { phases: [], graphs: [] }));
  await visit(browser, noGraphs, async (page) => {
    await clickRow(page, "#bytecode .row", "ireturn");
    for (const key of "gfjJ.nb") await page.keyboard.press(key);
    assert.ok(await page.locator("#failure").isVisible());
  });
});

test("of a large graph only what is in sight is drawn, and all of it can be reached", async () => {
  const steps = Array.from(
    { length: 220 },
    (_, step) => `for (int i = 0; i < n; i++) if (a[i] > ${step}) n ^= a[n] * ${step + 3};`,
  );
  const source = `class Large { static int run(int[] a, int n) { ${steps.join("\n")} return n; } }`;
  await visit(browser, compilePage(written("Large.java", source), "--method", "Large::run"), async (page) => {
    const [nodes] = (await textOf(page, "#details")).match(/[\d,]+(?= nodes)/) ?? assert.fail();
    assert.ok(Number(nodes.replace(",", "")) >= 5000, nodes);
    assert.ok((await page.locator(".row").count()) < 600);
    await page.locator("#overview").click();
    await nextFrame(page);
    assert.match(await textOf(page, "#rows .node"), /Mul %\d+, 11\d\b/);
    await page.keyboard.press("f");
    await page.fill("#search", "Return");
    await page.keyboard.press("Enter");
    assert.match(await textOf(page, "#rows .chosen"), /Return/);
    assert.match(await textOf(page, "#assembly .linked"), /ret/);
    await clickPhase(page, "parse");
    assert.match(await textOf(page, "#rows .chosen"), /Return/);
  });
});
