// Makes docs/viewer.png. Run `node tests/viewer/screenshot.js` after `scripts/test-viewer`.

import { compilePage, launch, repository, visit } from "./browser.js";

const url = compilePage(repository("tests/viewer/Sample.java"), "--method", "Sample::sumOfSquares");
const browser = await launch();
await visit(browser, `${url}#phase=eliminate_macro_nodes`, async (page) => {
  await page.locator("#rows .op", { hasText: "Mul" }).click();
  await page.screenshot({ path: repository("docs/viewer.png") });
});
await browser.close();
