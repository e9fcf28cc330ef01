//! Dumps in every form, replay files, the gallery, and the examples of their page.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

use crate::support::{Folder, finish, repository};

/// Names that would end a string, a tag, a comment or a line if they were not escaped.
const ODD_NAMES: &str = r#"
class "</script><b>&amp;]]>"
field "</script><b>&amp;]]>"::"a\"b\\\u{0}\u{a}\u{1b}": int
method "</script><b>&amp;]]>"::"a\"b\u{a}"(): int static
graph "<!--"(o: "</script><b>&amp;]]>"): int
  s = State(0 after_call) o
  c = Call("</script><b>&amp;]]>"::"a\"b\u{a}") state=s
  x = Load("</script><b>&amp;]]>"::"a\"b\\\u{0}\u{a}\u{1b}") o
  Return x
"#;

fn files(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let mut paths: Vec<_> = paths.filter(|path| path.extension().is_some_and(|actual| actual == extension)).collect();
    paths.sort();
    paths
}

/// The text that an SVG picture shows, sorted.
fn captions(svg: &str) -> Vec<String> {
    let options = roxmltree::ParsingOptions { allow_dtd: true, ..Default::default() };
    let picture = roxmltree::Document::parse_with_options(svg, options).unwrap();
    let texts = picture.descendants().filter(|element| element.has_tag_name("text"));
    let mut captions: Vec<_> = texts.filter_map(|text| text.text()).map(String::from).collect();
    captions.sort();
    captions
}

fn drawn(folder: &Folder, dot: &str) -> Vec<String> {
    folder.write("graph.dot", dot);
    let ended = finish(Command::new("dot").arg("-Tsvg").arg(folder.path("graph.dot")));
    assert_eq!(ended.stderr, "");
    captions(&ended.success())
}

#[test]
fn a_diff_shows_what_each_pass_changed_and_why() {
    let mut command =
        Folder::new().command("compile --method Gallery::boxes --passes gvn,eliminate_macro_nodes --emit diff");
    let diff = finish(command.current_dir(repository("graphs")).arg("Gallery.java")).success();
    let phases: Vec<_> = diff.lines().filter_map(|line| Some(line.strip_prefix("@@ ")?.split_once(':')?.0)).collect();
    assert_eq!(phases, ["parse", "gvn", "eliminate_macro_nodes"]);
    let (_, last) = diff.split_once("@@ eliminate_macro_nodes").unwrap();
    assert!(last.contains("eliminated, the box does not escape"), "{diff}");
    assert!(
        last.lines().any(|line| line.starts_with("- ") && line.contains("Call(java.lang.Integer::valueOf")),
        "{diff}"
    );
}

#[test]
fn json_links_bytecode_nodes_blocks_and_code() {
    let json = Folder::with_demo().seaway("compile demo.jar --method Demo::countPrimes --emit json").success();
    let dump: Value = serde_json::from_str(&json).unwrap();
    let list = |value: &Value| value.as_array().unwrap().clone();
    let graph = list(&dump["graphs"]).pop().unwrap();
    let (nodes, blocks) = (list(&graph["nodes"]), list(&graph["blocks"]));
    let node = |id: &Value| nodes.iter().find(|node| node["id"] == *id).unwrap_or_else(|| panic!("no node {id}"));
    assert!(nodes.iter().flat_map(|user| list(&user["inputs"])).all(|input| node(&input["node"]).is_object()));
    assert!(blocks.iter().all(|block| list(&block["nodes"]).iter().all(|id| node(id)["block"] == block["id"])));
    assert_eq!(blocks.iter().map(|block| block["depth"].as_u64()).max(), Some(Some(2)));

    let bytecode = list(&dump["methods"][0]["bytecode"]);
    let bci = &bytecode.iter().find(|line| line["text"] == "bastore").unwrap()["bci"];
    let lines = list(&dump["code"]["lines"]);
    let is_the_store =
        |line: &&Value| line["position"]["bci"] == *bci && line["text"].as_str().unwrap().starts_with("mov byte");
    let store = lines.iter().find(is_the_store).unwrap();
    assert_eq!((&node(&store["node"])["op"], &node(&store["node"])["block"]), (&"Store".into(), &store["block"]));
}

#[test]
fn igv_gets_a_group_for_each_method_with_every_node_in_a_block() {
    let xml = Folder::with_demo()
        .seaway("compile demo.jar --method Demo::totalArea --method Demo::main --emit igv")
        .success();
    let document = roxmltree::Document::parse(&xml).unwrap();
    let all = |within, name| roxmltree::Node::descendants(&within).filter(move |element| element.has_tag_name(name));
    assert_eq!(all(document.root(), "group").count(), 2);
    assert!(all(document.root(), "method").any(|method| method.attribute("name") == Some("Demo$Square::<init>")));
    for graph in all(document.root(), "graph") {
        let ids = |depth: usize| {
            let nodes = all(graph, "node").filter(|node| node.ancestors().nth(depth) == Some(graph));
            let mut ids: Vec<_> = nodes.map(|node| node.attribute("id").unwrap()).collect();
            ids.sort_unstable();
            ids
        };
        let (declared, in_blocks) = (ids(2), ids(4));
        assert!(!declared.is_empty() && declared == in_blocks);
        assert!(
            all(graph, "edge")
                .all(|edge| ["from", "to"].iter().all(|end| declared.contains(&edge.attribute(*end).unwrap())))
        );
    }
}

#[test]
fn odd_names_stay_text_in_every_form() {
    let folder = Folder::new();
    folder.write("odd.ir", ODD_NAMES);
    let emit = |form: &str| folder.seaway(&format!("compile odd.ir --emit {form}")).success();
    let payload = r#""</script><b>&amp;]]>"::"a\"b\\\u{0}\u{a}\u{1b}""#;
    for form in ["ir", "diff", "asm", "dot", "igv", "json", "html"] {
        assert!(!emit(form).contains(['\0', '\u{1b}']), "{form}");
    }
    assert!(drawn(&folder, &emit("dot")).iter().any(|caption| caption.contains(payload)));
    let xml = emit("igv");
    let document = roxmltree::Document::parse(&xml).unwrap();
    assert!(document.descendants().any(|element| element.text() == Some(payload)));
    let dump: Value = serde_json::from_str(&emit("json")).unwrap();
    assert!(dump["graphs"][0]["nodes"].as_array().unwrap().iter().any(|node| node["payload"] == payload));
    assert!(!emit("html").contains("<b>&amp;"));

    folder.seaway("--dump '*' --dump-dir d compile odd.ir").success();
    assert_eq!(files(&folder.path("d"), "html"), [folder.path("d/0001-Test.____.html")]);
}

#[test]
fn the_output_does_not_depend_on_the_number_of_threads() {
    let folder = Folder::new();
    let [one, four] = ["1", "4"].map(|threads| {
        let mut command = folder.command("compile jrt:/java.base --method 'java.util.*Map::*' --emit asm");
        finish(command.env("RAYON_NUM_THREADS", threads)).success()
    });
    assert!(one.len() > 100_000 && one == four);
}

#[test]
fn several_pages_need_a_folder() {
    let folder = Folder::with_demo();
    let refused = folder.seaway("compile demo.jar --method '*::area' --emit html -o one.html");
    assert!(
        refused.status == Some(1) && refused.stderr.contains("2 match") && !folder.path("one.html").exists(),
        "{refused:?}"
    );
    (0..2).for_each(|_| _ = folder.seaway("compile demo.jar --method '*::area' --emit html -o pages").success());
    let numbers: Vec<_> = files(&folder.path("pages"), "html")
        .iter()
        .map(|path| path.file_name().unwrap().to_str().unwrap()[..4].to_owned())
        .collect();
    assert_eq!(numbers, ["0001", "0002", "0003", "0004"]);
}

#[test]
fn a_failed_compilation_is_dumped_with_its_reason() {
    let folder = Folder::new();
    folder.write("stateless.ir", "method f() static\ngraph f\n Deoptimize(unloaded)\n");
    let ended = folder.seaway("compile stateless.ir --emit diff");
    assert!(
        ended.status == Some(1) && ended.stdout.contains("@@ gvn") && ended.stdout.contains("@@ failed: "),
        "{ended:?}"
    );
}

#[cfg(serves_hotspot)]
mod live {
    use super::*;
    use crate::support::JDK;

    /// Checks that every compilation in the folder `d` gives the same code again, and counts them.
    fn replay_all(folder: &Folder) -> usize {
        let replays = files(&folder.path("d"), "replay");
        for replay in &replays {
            let summary = finish(folder.command("--jdk nowhere compile").arg(replay)).success();
            assert!(summary.contains("the same code as in the VM"), "{}: {summary}", replay.display());
        }
        replays.len()
    }

    #[test]
    fn a_dump_covers_the_callers_that_inline_the_method() {
        for command in ["run demo.jar", "java -Xbatch -jar demo.jar"] {
            let folder = Folder::with_demo();
            folder.seaway(&format!("--dump 'Demo$Square::area' --dump-dir d {command}")).success();
            let pages = files(&folder.path("d"), "html");
            let has = |name: &str| pages.iter().any(|page| page.to_str().unwrap().ends_with(name));
            assert!(has("Demo.totalArea.html") && !has("Demo.countPrimes.html"), "{pages:?}");
            assert_eq!(replay_all(&folder), pages.len());
        }
    }

    #[test]
    fn compilations_of_the_embedded_vm_replay() {
        let folder = Folder::with_demo();
        folder
            .seaway("--disable float_loads --dump '*' --dump-as replay --dump-dir d run --mode compile demo.jar")
            .success();
        assert!(replay_all(&folder) > 20);
    }

    #[test]
    fn compilations_of_javac_replay() {
        let folder = Folder::with_demo();
        let mut command = folder.command("--dump '*' --dump-as replay --dump-dir d --jdk");
        let javac = "java -Xbatch -XX:CompileThresholdScaling=0.2 -m jdk.compiler/com.sun.tools.javac.Main Demo.java";
        finish(command.arg(JDK.home()).args(javac.split(' '))).success();
        assert!(replay_all(&folder) > 100);
    }

    #[test]
    fn a_replay_says_what_keeps_it_from_being_the_same() {
        let folder = Folder::with_demo();
        folder.seaway("--disable escape_analysis --dump Demo::totalArea --dump-dir d run demo.jar").success();
        let text = fs::read_to_string(&files(&folder.path("d"), "replay")[0]).unwrap();
        let compile = |text: &str, options: &str| {
            folder.write("r.replay", text);
            folder.seaway(&format!("{options} compile r.replay"))
        };
        assert!(compile(&format!("\u{feff}{}", text.replace(',', ",\r\n")), "").success().contains("the same code"));
        let changed = compile(&text.replace("\"embedded\"", "\"other\""), "");
        assert!(changed.status == Some(1) && changed.stderr.contains("has changed since"), "{changed:?}");
        let text = format!("{}:null}}", text.rsplit_once(':').unwrap().0);
        assert!(
            compile(&text.replace("\"frame_header_bytes\":8", "\"frame_header_bytes\":40"), "")
                .success()
                .contains("other code")
        );
        let (before, after) = text.split_once("\"entries\":").unwrap();
        for (damaged, message) in [
            (text.replace(env!("CARGO_PKG_VERSION"), "0.0.0"), "this replay file is for Seaway 0.0.0"),
            (text[..text.len() / 2].into(), "not a whole replay file"),
            (text.replace("\"embedded\"", "\"other\""), "written by the host \"other\""),
            (format!("{before}\"classes\":[],\"entries\":{after}"), "only the VM could give"),
        ] {
            let ended = compile(&damaged, "");
            assert!(
                ended.status == Some(1) && ended.stderr.contains(message) && !ended.stderr.contains("panicked"),
                "{ended:?}"
            );
        }
    }

    #[test]
    fn the_examples_of_the_page_work() {
        let folder = Folder::with_demo();
        let output = folder.run_examples("docs/inspecting.md");
        assert!(output.contains("@@ assign_states") && output.contains("the same code as in the VM"), "{output}");
        assert!(["totalArea.html", "totalArea.svg", "seaway-dumps"].iter().all(|name| folder.path(name).exists()));
        assert!(["html", "xml", "asm"].iter().all(|extension| !files(&folder.path("hot"), extension).is_empty()));
    }
}

#[test]
fn the_gallery_is_current() {
    let folder = Folder::new();
    finish(Command::new(repository("graphs/make")).arg(folder.path("")).env("SEAWAY", env!("CARGO_BIN_EXE_seaway")))
        .success();
    // Where Graphviz puts things depends on its version and on the fonts.
    let contents = |folder: &Path| {
        let read = |extension: &str| files(folder, extension).into_iter().map(|path| fs::read_to_string(path).unwrap());
        (read("diff").collect::<Vec<_>>(), read("svg").map(|svg| captions(&svg)).collect::<Vec<_>>())
    };
    let (made, kept) = (contents(&folder.path("")), contents(&repository("graphs")));
    assert!(made.0.len() == 4 && made == kept, "the gallery is out of date: run graphs/make");
}
