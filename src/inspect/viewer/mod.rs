//! One offline HTML page for a compilation.

use super::Dump;

/// The page.
pub fn html(dump: &Dump) -> String {
    format!("<!doctype html><script type=\"application/json\">{}</script>", dump.json().replace('<', "\\u003c"))
}
