//! The rules of the macro list, and the three stages in which its nodes leave.

use seaway::host::{Kind, Resume, SafepointKind, Value, World};
use seaway::ir::{Graph, MacroKind, NodeId, Op, verify};
use seaway::pipeline::{Compiler, Options};
use seaway::testing::{Model, Subject};

const DECLARATIONS: &str = "
    class Thing
    class Integer final
    field Integer::value: int
    object &cache: Integer[] length=256
    method Integer::valueOf(int): Integer static boxes=Integer::value cache=&cache -128 to 127
    class Short final
    field Short::value: short
    method Short::valueOf(short): Short static boxes=Short::value
    method work(ref): int static
    field kept: ref static
    field number: double static
    object &ints: int[] length=8
    helper pure: int pure
    helper leaf: void leaf
    helper heap_leaf: void heap_leaf
    helper slow: void safepoint
";

/// A node of each macro kind that nothing can remove, in the opposite order to that of their expansion.
const EACH_KIND: &str = "
    graph f(x: int, y: long, d: double, f: float, object: ref): int
      thing = Allocate(Thing)
      Store(kept) _, _, thing
      rest = ModD d, 3.0
      power = PowD rest, d
      Store(number) _, _, power
      float_rest = ModF f, 3f
      found = ClassOf object
      wanted = ClassConst(Thing)
      is_thing = SubTypeCheck found, wanted
      locked = State | | object
      unlocked = State
      Lock(0) object state=locked
      Unlock(0) object state=unlocked
      ArrayCopy(int) &ints, 0, &ints, 1, x state=unlocked
      during = State(0 after_call)
      box = Call(Integer::valueOf) x state=during
      Store(kept) _, _, box
      least = MinL y, 5L
      most = MaxL least, 1L
      start = Convert(int) most
      limit = Convert(int) float_rest
      last = LoopLimit(2) start, limit
      hidden = Opaque1 last
      sure = OpaqueConstantBool(true) x
      sum = Add hidden, is_thing
      result = Add sum, sure
      Return result
";

fn subject(graph: &str) -> Subject {
    Subject::parse(&format!("{DECLARATIONS}{graph}")).unwrap()
}

fn only(subject: &Subject, pattern: &str) -> NodeId {
    let found = subject.find(pattern).unwrap();
    assert_eq!(found.len(), 1, "{pattern} in\n{}", subject.text());
    found[0]
}

/// The names of the ops on the list, sorted, after checking that just those nodes have the flag.
fn listed(graph: &Graph) -> Vec<&'static str> {
    let mut list = graph.macro_nodes().to_vec();
    list.sort_unstable();
    assert_eq!(list, graph.nodes().filter(|&node| graph.is_macro(node)).collect::<Vec<_>>());
    let mut names: Vec<_> = list.iter().map(|&node| graph.op(node).name()).collect();
    names.sort_unstable();
    names
}

#[test]
fn flag_and_list_stay_in_step_through_create_clone_replace_and_remove() {
    let mut subject = subject("graph f(x: long): long\n least = MinL x, 5L\n Return least");
    let (least, graph) = (only(&subject, "MinL"), &mut subject.graph);
    let (inputs, ty) = (graph.inputs(least).to_vec(), *graph.ty(least));
    assert_eq!(listed(graph), ["MinL"]);

    let (most, sum) = (graph.add(Op::MaxL, &inputs, ty), graph.add(Op::Add, &inputs, ty));
    assert_eq!(listed(graph), ["MaxL", "MinL"]);
    let copy = graph.clone_node(most);
    assert_eq!(listed(graph), ["MaxL", "MaxL", "MinL"]);
    graph.replace(least, copy);
    assert!(!graph.is_macro(least));
    assert_eq!(listed(graph), ["MaxL", "MaxL"]);
    graph.set_op(sum, Op::MinL);
    graph.set_op(copy, Op::Sub);
    assert_eq!(listed(graph), ["MaxL", "MinL"]);
    graph.remove(most);
    assert_eq!(listed(graph), ["MinL"]);
    graph.remove_unused();
    assert!(listed(graph).is_empty());
    assert_eq!(verify(graph), Ok(()));
}

#[test]
fn macro_nodes_on_a_path_that_dies_leave_the_list() {
    let mut subject = subject(&EACH_KIND.replace("thing = Allocate", "Guard(unreached, true) 0\n thing = Allocate"));
    assert_eq!(listed(&subject.graph).len(), 14);
    subject.run(&["gvn"]).unwrap();
    assert!(listed(&subject.graph).is_empty());
}

#[test]
#[should_panic = "is already a macro node"]
fn adding_twice_is_caught() {
    let mut subject = subject(EACH_KIND);
    let lock = only(&subject, "Lock");
    subject.graph.add_macro_node(lock);
}

#[test]
fn the_verifier_finds_a_node_that_left_the_list_but_not_the_graph() {
    let mut subject = subject(EACH_KIND);
    let allocation = only(&subject, "Allocate");
    subject.graph.remove_macro_node(allocation);
    assert_eq!(verify(&subject.graph), Err(format!("{allocation:?} is missing from the macro list")));
    subject.graph.add_macro_node(allocation);
    assert_eq!(verify(&subject.graph), Ok(()));
}

#[test]
fn removing_is_idempotent_and_leaves_the_coarsened_group() {
    let mut subject = subject(EACH_KIND);
    let (lock, unlock) = (only(&subject, "Lock"), only(&subject, "Unlock"));
    let graph = &mut subject.graph;
    let second = graph.clone_node(lock);
    graph.add_coarsened_locks(&[lock, unlock, second]);
    let others: Vec<_> = listed(graph).into_iter().filter(|&name| name != "Unlock").collect();
    for _ in 0..2 {
        graph.remove_macro_node(unlock);
        assert_eq!(listed(graph), others);
        assert_eq!((graph.coarsened_locks(lock), graph.coarsened_locks(unlock)), (vec![lock, second], vec![]));
    }
    graph.remove(second);
    assert_eq!(graph.coarsened_locks(lock), [lock]);
}

#[test]
fn a_walk_survives_a_step_that_removes_several_macro_nodes() {
    let allocations = "Allocate(Thing)\n".repeat(8);
    let mut subject = subject(&format!("graph f(d: double): double\n{allocations} rest = ModD d, d\n Return rest"));
    let (all, rest) = (subject.find("Allocate").unwrap(), only(&subject, "ModD"));
    let mut visited = Vec::new();
    let Ok(()) = subject.graph.walk_macro_nodes::<!>(MacroKind::Allocate, |graph, node| {
        visited.push(node);
        if node == all[2] {
            // One already seen, itself, the next, the last, and one of another kind.
            [0, 2, 3, 7].into_iter().for_each(|index| graph.splice_out(all[index], NodeId::NONE));
            graph.replace(rest, graph.input(rest, 0));
        }
        Ok(())
    });
    assert_eq!(visited, [0, 1, 2, 4, 5, 6].map(|index| all[index]));
    assert_eq!(listed(&subject.graph), ["Allocate"; 4]);
    assert_eq!(verify(&subject.graph), Ok(()));
}

#[test]
fn a_boxing_call_is_one_with_or_without_its_flag() {
    let mut subject = subject(EACH_KIND);
    let (call, graph) = (only(&subject, "Call"), &mut subject.graph);
    let facts =
        |graph: &Graph, node| (graph.is_boxing_method(node), graph.is_macro(node), graph.guaranteed_safepoint(node));
    assert_eq!(facts(graph, call), (true, true, false));
    graph.remove_macro_node(call);
    assert_eq!(facts(graph, call), (true, false, true));
    assert_eq!(verify(graph), Ok(()));
    let copy = graph.clone_node(call);
    assert_eq!(facts(graph, copy), (true, false, true));
}

#[test]
fn each_sort_of_node_says_whether_it_must_and_whether_it_may_reach_a_safepoint() {
    let subject = subject(
        "graph f(object: ref): int
           s = State
           during = State(0 after_call)
           Poll state=s
           Call(work) null state=during
           Call(Integer::valueOf) 1 state=during
           Call(Short::valueOf) 1 state=during macro=false
           Allocate(Thing)
           NewMultiArray(int[][]) &ints
           NewException(null_pointer) state=s
           Lock(0) object state=s
           Unlock(0) object state=s
           ArrayCopy(int) &ints, 0, &ints, 1, 2
           CallHelper(slow) state=s
           CallHelper(leaf)
           CallHelper(heap_leaf)
           pure = PureCall(pure)
           Guard(unreached, true) pure
           rest = ModD 1.0, 2.0
           Store(number) _, _, rest
           Invoke(work) null state=during
         result: Returned entry
           Return result
         exception: Thrown entry
           Unwind exception",
    );
    let guaranteed = ["Poll", "Call(Test::work)", "Invoke", "Call(Short::valueOf)"];
    let possible = ["Call(Integer::valueOf)", "Allocate", "NewMultiArray", "NewException", "Lock", "CallHelper(slow)"];
    let never =
        ["Unlock", "ArrayCopy", "CallHelper(leaf)", "CallHelper(heap_leaf)", "PureCall", "ModD", "Guard", "Store"];
    for (patterns, expected) in [(&guaranteed[..], (true, true)), (&possible, (false, true)), (&never, (false, false))]
    {
        for pattern in patterns {
            let (node, graph) = (only(&subject, pattern), &subject.graph);
            assert_eq!((graph.guaranteed_safepoint(node), graph.may_safepoint(node)), expected, "{pattern}");
        }
    }
}

#[test]
fn each_kind_leaves_in_its_own_stage() {
    let removable =
        "Allocate(Thing)\n Call(Integer::valueOf) x state=during\n ArrayCopy(int) &ints, 0, &ints, 0, 0\n box =";
    let listed_after = |phase: &str| {
        let mut subject = subject(&EACH_KIND.replace("box =", removable));
        subject.run_until(phase).unwrap();
        listed(&subject.graph)
    };
    let sorted = |parts: &[&[&'static str]]| {
        let mut names = parts.concat();
        names.sort_unstable();
        names
    };
    let first = ["Allocate", "ArrayCopy", "Call"];
    let second = ["LoopLimit", "MaxL", "MinL", "Opaque1", "OpaqueConstantBool"];
    let third = ["Allocate", "ArrayCopy", "Call", "Lock", "ModD", "ModF", "PowD", "SubTypeCheck", "Unlock"];
    assert_eq!(listed_after("gvn"), sorted(&[&first, &second, &third]));
    assert_eq!(listed_after("eliminate_macro_nodes"), sorted(&[&second, &third]));
    assert_eq!(listed_after("place_polls"), sorted(&[&second, &third]));
    assert_eq!(listed_after("eliminate_opaque_looplimit_macro_nodes"), third);
    assert!(listed_after("expand_macro_nodes").is_empty());
}

#[test]
fn the_last_stage_expands_the_kinds_in_their_order() {
    let Subject { graph, declarations, machine, .. } = subject(EACH_KIND);
    let mut compiler = Compiler::new(Options { verify: true, ..Options::default() });
    compiler.run(&World::new(&declarations), &Model::new(&declarations, machine), graph, &mut |_, _| {}).unwrap();
    let expansions = compiler.report().decisions.iter().filter(|decision| decision.what == "expanded");
    let kinds: Vec<_> = expansions.map(|decision| decision.reason).collect();
    // The box has become a second allocation.
    let expected =
        [("boxing", 1), ("array copy", 1), ("locking", 2), ("subtype check", 1), ("pure math", 3), ("allocation", 2)];
    assert_eq!(kinds, expected.map(|(kind, count)| vec![kind; count]).concat());
}

#[test]
fn a_boxing_call_left_as_a_plain_call_is_a_safepoint_with_a_stack_map_and_a_state() {
    const GRAPH: &str = "
        graph f(x: short, held: ref): ref
          during = State(6 after_call) x, held
          box = Call(Short::valueOf next=9) x state=during
          Store(kept) _, _, box
          Return held";
    for (phase, is_guaranteed) in [("eliminate_opaque_looplimit_macro_nodes", false), ("expand_macro_nodes", true)] {
        let mut subject = subject(GRAPH);
        subject.run_until(phase).unwrap();
        let (call, graph) = (only(&subject, "Call"), &subject.graph);
        assert!(graph.is_boxing_method(call) && graph.may_safepoint(call));
        assert_eq!((graph.guaranteed_safepoint(call), graph.is_macro(call)), (is_guaranteed, !is_guaranteed));
    }

    let code = subject(GRAPH).compile().unwrap();
    let [safepoint] = &code.safepoints[..] else { panic!("{:?}", code.safepoints) };
    std::assert_matches!(safepoint.kind, SafepointKind::Call { .. });
    let [(held, Kind::Ref)] = safepoint.references[..] else { panic!("{safepoint:?}") };
    let [frame] = &code.states[safepoint.state as usize].frames[..] else { panic!("{:?}", code.states) };
    assert_eq!((frame.bci, frame.resume), (6, Resume::AfterCall));
    assert!(
        matches!(frame.locals[..], [Value::Stored(_, Kind::Int), Value::Stored(place, Kind::Ref)] if place == held)
    );
}
