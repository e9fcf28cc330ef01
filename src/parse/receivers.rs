//! Finds the targets of a virtual call: by the receiver's type, the class hierarchy, the graph, or the profile.

use smallvec::SmallVec;

use super::calls::Call;
use super::policy::Verdict;
use super::{Parser, Step, Stop, on_its_own};
use crate::host::{Action, Assumption, CallLink, ClassId, Dispatch, MethodId, Reason, Shape};
use crate::ir::{Graph, Location, NodeId, Nullness, Op, Probability, RefType, Type, slot};

/// A call tests for at most this many classes of receiver, each with at least this share of the calls.
const MAX_RECEIVERS: usize = 6;
const MIN_RECEIVER_SHARE: f64 = 0.05;
/// Below this frequency a call is not worth tests.
const COLD_FREQUENCY: f64 = 0.02;
/// How many nodes a prediction looks at.
const PREDICTION_STEPS: usize = 48;

/// Classes with their shares, the commonest first, and whether no other is expected.
type Receivers = (SmallVec<(ClassId, f64), 4>, bool);

/// The classes that `object` is likely to have, judging by the allocations that flow into it through phis and through
/// fields of new objects. Stores elsewhere are not looked for, so this is only a guess. Empty if a source is unknown.
pub(super) fn predicted_classes(graph: &Graph, object: NodeId) -> SmallVec<ClassId, 4> {
    let mut classes = SmallVec::new();
    // Each node to look at, with the fields that are still to be read from it, the next one last.
    let mut pending = vec![(object, SmallVec::<Location, 4>::new())];
    let mut seen_phis = SmallVec::<NodeId, 4>::new();
    for _ in 0..PREDICTION_STEPS {
        let Some((value, mut fields)) = pending.pop() else { return classes };
        let (node, ty) = (graph.uncast(value), graph.ty(value).as_reference().unwrap_or(&RefType::ANY));
        match (graph.op(node), fields.last(), ty.exact_class()) {
            _ if ty.nullness == Nullness::Always => {}
            (_, None, Some(class)) if !classes.contains(&class) => classes.push(class),
            (_, None, Some(_)) => {}
            (Op::Phi(_), ..) if seen_phis.contains(&node) => {}
            (Op::Phi(_), ..) => {
                seen_phis.push(node);
                pending.extend(graph.inputs(node)[1..].iter().filter_map(|input| Some((input.get()?, fields.clone()))));
                // A loop that is still being parsed has more to come.
                if graph.inputs(node).contains(&NodeId::NONE) {
                    break;
                }
            }
            (Op::Load(access), ..)
                if matches!(access.location, Location::Field(_)) && graph.input(node, slot::BASE) != NodeId::NONE =>
            {
                fields.push(access.location);
                pending.push((graph.input(node, slot::BASE), fields));
            }
            (Op::Allocate(_), Some(&field), _) => {
                fields.pop();
                let stores = graph.uses(node).take(4 * PREDICTION_STEPS).filter(|edge| {
                    edge.slot == slot::BASE
                        && matches!(graph.op(edge.user), Op::Store(access) if access.location == field)
                });
                let count = pending.len();
                pending.extend(stores.map(|edge| (graph.input(edge.user, slot::STORED), fields.clone())));
                if pending.len() == count {
                    break;
                }
            }
            _ => break,
        }
    }
    SmallVec::new()
}

impl Parser<'_, '_> {
    fn selected(&self, link: &CallLink, class: ClassId) -> Option<MethodId> {
        let world = self.b.world;
        world.select_method(class, link.target).filter(|_| world.is_subtype(class, link.named_class))
    }

    /// The most that is known of the receiver's class, and the one target that the hierarchy leaves for it.
    fn unique_target(&self, link: &CallLink, receiver: NodeId) -> (ClassId, Option<MethodId>) {
        let known =
            self.reference_type(receiver).class.filter(|&class| self.b.world.is_subtype(class, link.named_class));
        let class = known.unwrap_or(link.named_class);
        (class, self.b.world.unique_target(class, link.target))
    }

    /// The methods of vectors are shared by all of their classes, of which a stretch of code mostly uses one.
    fn latest_vector_class(&self, named: ClassId) -> Option<ClassId> {
        let (graph, world) = (&*self.b.graph, self.b.world);
        (graph.has_vectors && world.holds_vector(self.info.holder)).then_some(())?;
        let class_of = |&node: &NodeId| match graph.op(node) {
            Op::VectorBox(boxed) => Some(boxed.class),
            _ => None,
        };
        graph
            .macro_nodes()
            .iter()
            .rev()
            .take(4 * PREDICTION_STEPS)
            .filter_map(class_of)
            .find(|&class| world.is_subtype(class, named))
    }

    /// The classes that are worth a test.
    fn receivers(&self, link: &CallLink, receiver: NodeId, tries_profile: bool) -> Receivers {
        let (mut likely, mut is_complete) =
            if tries_profile { self.likely_classes(receiver) } else { Default::default() };
        let mut predicted = predicted_classes(self.b.graph, receiver);
        if predicted.is_empty() {
            predicted.extend(self.latest_vector_class(link.named_class));
        }
        // A profile is shared by all callers, so the graph knows better. One that has seen a single class agrees.
        if !(predicted.is_empty() || is_complete && likely.len() == 1) {
            let seen =
                |class: ClassId| likely.iter().find(|&&(other, _)| other == class).map_or(0.0, |&(_, share)| share);
            let total: f64 = predicted.iter().map(|&class| seen(class) + 0.1).sum();
            likely = predicted.iter().map(|&class| (class, (seen(class) + 0.1) / total)).collect();
            likely.sort_by(|a, b| b.1.total_cmp(&a.1));
            is_complete = true;
        }
        let count = likely.len();
        let covers_all = is_complete && count <= 2;
        likely.retain(|&(class, share)| {
            (covers_all || share >= MIN_RECEIVER_SHARE) && self.selected(link, class).is_some()
        });
        likely.truncate(MAX_RECEIVERS);
        is_complete &= likely.len() == count && count > 0 && self.may_speculate(Reason::UnexpectedClass);
        (likely, is_complete)
    }

    /// Whether parsing a virtual call again would give anything but the same call.
    pub(super) fn has_receivers_to_try(&self, link: &CallLink, receiver: NodeId, tries_profile: bool) -> Verdict {
        let exact = self.reference_type(receiver).exact_class().and_then(|class| self.selected(link, class));
        if exact.or_else(|| self.unique_target(link, receiver).1).is_some() {
            Verdict::Inline("its target is known")
        } else if self.frequency < COLD_FREQUENCY {
            Verdict::Keep("the call is cold")
        } else if self.receivers(link, receiver, tries_profile).0.is_empty() {
            Verdict::Keep(if tries_profile { "its receiver is not known" } else { "it has further receivers" })
        } else {
            Verdict::Inline("it has likely receivers")
        }
    }

    pub(super) fn dispatch(&mut self, link: &CallLink, call: &mut Call) -> Step {
        let world = self.b.world;
        if link.dispatch == Dispatch::Static {
            return self.call_known(link.target, call);
        }
        let receiver = call.arguments[0];
        if link.dispatch == Dispatch::Direct {
            self.check_interface(receiver, link.named_class)?;
            return self.call_known(link.target, call);
        }
        // Each target waits for its own turn.
        let is_due = std::mem::take(&mut call.is_due);
        if let Some(target) = self.reference_type(receiver).exact_class().and_then(|class| self.selected(link, class)) {
            return self.call_known(target, call);
        }

        let (mut likely, is_complete) = self.receivers(link, receiver, call.tries_profile);
        let is_monomorphic = is_complete && likely.len() == 1;
        let (class, unique) = self.unique_target(link, receiver);
        // Testing for one class is cheaper than testing for an interface.
        if let Some(target) = unique.filter(|_| !(is_monomorphic && world.class(class).shape == Shape::Interface)) {
            let assumption = Assumption::UniqueTarget { class, method: link.target, target };
            if !self.b.graph.assumptions.contains(&assumption) {
                self.b.graph.assumptions.push(assumption);
            }
            self.check_interface(receiver, link.named_class)?;
            call.arguments[0] = self.b.cast(receiver, Type::Ref(RefType::declared(world.method(target).holder, world)));
            return self.call_known(target, call);
        }

        // Inlining other calls may yet show which of several receivers this one has.
        if !is_due && !is_monomorphic {
            likely.clear();
        }
        let (frequency, mut left) = (self.frequency, 1.0);
        for (index, &(class, share)) in likely.iter().enumerate() {
            let is_class = self.has_class(receiver, class);
            let [matched, other] = if is_complete && index + 1 == likely.len() {
                self.guard(is_class, true, Reason::UnexpectedClass, Action::Reinterpret)?;
                [Some(self.b.control), None]
            } else {
                self.split(is_class, Probability::new((share / left).min(0.999) as f32))
            };
            if let Some((control, target)) = matched.zip(self.selected(link, class)) {
                (self.b.control, self.frequency) = (control, frequency * share);
                call.arguments[0] = self.b.cast(receiver, Type::Ref(RefType::exactly(class)));
                if is_monomorphic {
                    self.frame.replace(receiver, call.arguments[0]);
                }
                on_its_own(self.call_known(target, call))?;
            }
            self.b.control = other.ok_or(Stop::Ended)?;
            left = (left - share).max(1e-6);
        }
        (call.arguments[0], self.frequency) = (receiver, frequency * left);
        if !self.shared.lowering.checks_interface_receivers() {
            self.check_interface(receiver, link.named_class)?;
        }
        let predictions = predicted_classes(self.b.graph, receiver).len().min(1);
        let known = super::priority::knowledge(self.b.graph, &call.arguments) + predictions;
        self.leave_call(link.target, link.dispatch, is_due.then_some(("it has further receivers", known)), call)
    }

    /// The verifier lets any object pass for an interface. The interpreter throws the error for one that is not.
    fn check_interface(&mut self, receiver: NodeId, named_class: ClassId) -> Step {
        if self.b.world.class(named_class).shape != Shape::Interface {
            return Ok(());
        }
        let implements = self.is_instance(receiver, named_class);
        self.guard(implements, true, Reason::InterfaceCheck, Action::None)
    }
}
