//! One offline HTML page for a compilation. `scripts/test-viewer` tests it in a browser.

use super::Dump;

macro_rules! scripts {
    ($($name:literal),*) => { &[$(include_str!(concat!("script/", $name, ".js"))),*] };
}

/// The page's modules, each after those that it imports. They become one module, so their top-level names must differ
/// and each `import` must fit on a line.
const SCRIPTS: &[&str] = scripts!(
    "collections",
    "dom",
    "dump",
    "state",
    "links",
    "search",
    "text",
    "list",
    "overview",
    "canvas",
    "shapes",
    "block_layout",
    "block_picture",
    "sea_layout",
    "sea_picture",
    "graph_panel",
    "phase_panel",
    "bytecode_panel",
    "assembly_panel",
    "details_panel",
    "tab_panel",
    "controls"
);

/// Nothing can be loaded or sent, and no string can be made into markup.
const POLICY: &str = "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; base-uri 'none'; \
                      form-action 'none'; require-trusted-types-for 'script'";

/// The viewer with `dump` in it: a page that needs no other file and no network.
pub fn html(dump: &Dump) -> String {
    let lines = SCRIPTS.iter().flat_map(|script| script.split_inclusive('\n'));
    let script: String = lines.filter(|line| !line.starts_with("import ")).collect();
    // Without a `<`, no name can end the element or open a comment in it.
    let json = dump.json().replace('<', "\\u003c");
    let (style, page) = (include_str!("style.css"), include_str!("page.html"));
    format!(
        r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{POLICY}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Seaway</title>
<style>
{style}</style>
{page}<script id="dump" type="application/json">{json}</script>
<script type="module">
{script}</script>
</html>
"#
    )
}
