//! Hands code to the VM's installer.

mod debug_info;
mod stream;
mod stubs;

pub use stream::Protocol;
pub use stubs::Stubs;

use rustc_hash::FxHashSet;
use seaway::host::{Assumption, CompiledMethod, RelocationTarget, SafepointKind};
use seaway::runtime::tools::Symbol;

use crate::Refusal;
use crate::lowering::Lowerer;
use crate::session::Session;
use crate::vm::{Announcement, Installed, Task};
use debug_info::{add_positions, write_debug_info};
use stream::{Sites, Stream};

/// The length of `call rel32`. The VM wants a call's site at its start, and finds the return address itself.
const CALL_BYTES: u32 = 5;
/// From the top of a frame: the return address, `rbp`, and the slot where lazy deoptimization parks a return address.
pub const FRAME_HEADER_BYTES: u32 = 24;
pub const LOCK_SLOT_BYTES: u32 = 8;

pub fn install(session: &Session, lowerer: &Lowerer<'_>, task: &Task, code: &CompiledMethod) -> Result<(), Refusal> {
    let (p, config) = (session.protocol, session.config);
    let mut seen = FxHashSet::default();
    let methods: Vec<_> =
        code.scopes.iter().map(|scope| session.method_of(scope.method)).filter(|&method| seen.insert(method)).collect();
    let assumptions: Vec<_> = code
        .assumptions
        .iter()
        .map(|&Assumption::UniqueTarget { class, target, .. }| (session.class_of_id(class), session.method_of(target)))
        // A final method that the class inherits stays its only one.
        .filter(|&(class, target)| !(target.is_bound() && class.is_subtype_of(target.holder())))
        .collect();

    let mut stream = Stream::with_header();
    stream.u8(p.is_nmethod
        | p.has_methods
        | p.has_rescue_slot
        | if assumptions.is_empty() { 0 } else { p.has_assumptions });
    stream.i32(-1).u64(task.method.address()).i32(task.osr_bci.map_or(-1, |bci| bci as i32)).u64(task.state_address());
    stream
        .u8(lowerer.has_unsafe_access.get().into())
        .u8(methods.iter().any(|method| method.has_flag(config.is_scoped)).into())
        .i32(task.id);
    if !assumptions.is_empty() {
        stream.count(assumptions.len());
        assumptions
            .iter()
            .for_each(|(class, target)| _ = stream.u8(p.concrete_method).u64(class.address()).u64(target.address()));
    }
    // Redefining the class of any of these invalidates the code.
    stream.count(methods.len());
    methods.iter().for_each(|method| _ = stream.u64(method.address()));
    let marked = |marks: [u8; 2]| code.marks.iter().filter(|mark| marks.contains(&(mark.id as u8))).count();
    let (direct_calls, cached_calls) =
        (marked([p.invoke_static, p.invoke_special]), marked([p.invoke_virtual, p.invoke_interface]));
    let rescue_slot = code.frame.size - FRAME_HEADER_BYTES;
    let announcement = Announcement::new(&code.code, || Symbol::method(code, |id| session.method_of(id).source()));
    stream.body(
        announcement.bytes.len(),
        code.frame.size,
        Some(rescue_slot),
        [direct_calls, direct_calls + cached_calls],
        sites(session, code),
    );

    let stream = stream.finish().map_err(Refusal::NotInstalled)?;
    let speculations =
        lowerer.speculations.entries().into_iter().flat_map(|name| session.speculation_name(name)).collect::<Vec<_>>();
    match announcement
        .install(session.vm, &stream, Some((task.method, &speculations)))
        .map_err(Refusal::NotInstalled)?
    {
        Installed::At(_) => Ok(()),
        Installed::Refused(status, _) if status == config.dependencies_failed => Err(Refusal::Outdated),
        Installed::Refused(status, _) if status < config.first_permanent_failure => {
            Err(Refusal::Declined("the code cache is full"))
        }
        Installed::Refused(_, message) => Err(Refusal::NotInstalled(message)),
    }
}

fn sites(session: &Session, code: &CompiledMethod) -> Sites {
    let p = session.protocol;
    let mut sites = Sites::with_marks(p, &code.marks);
    if session.config.wants_positions {
        add_positions(&mut sites, session, code);
    }
    for relocation in &code.relocations {
        let site = sites.add(relocation.pc);
        match relocation.target {
            RelocationTarget::Object(object) => {
                site.u8(p.site_patch).u8(p.patch_object).u64(session.object_of(object).oop.handle())
            }
            RelocationTarget::NarrowObject(object) => {
                site.u8(p.site_patch).u8(p.patch_narrow_object).u64(session.object_of(object).oop.handle())
            }
            RelocationTarget::Class(class) => {
                site.u8(p.site_patch).u8(p.patch_narrow_class).u64(session.class_of_id(class).address())
            }
            RelocationTarget::Code(address) => match code
                .safepoint_at(relocation.pc + CALL_BYTES)
                .filter(|safepoint| safepoint.kind != SafepointKind::Poll)
            {
                Some(safepoint) => {
                    write_debug_info(site.u8(p.site_foreign_call).u64(address), session, code, safepoint)
                }
                None => site.u8(p.site_leaf_call).u64(address),
            },
        };
    }
    for safepoint in &code.safepoints {
        match safepoint.kind {
            SafepointKind::Poll => {
                _ = write_debug_info(sites.add(safepoint.pc).u8(p.site_safepoint), session, code, safepoint)
            }
            SafepointKind::Call { target, landing_pad, .. } => {
                let site =
                    sites.add(safepoint.pc - CALL_BYTES).u8(p.site_call).u64(session.method_of(target).address()).u8(1);
                write_debug_info(site, session, code, safepoint);
                landing_pad.inspect(|&pad| _ = sites.add(safepoint.pc).u8(p.site_handler).i32(pad as i32));
            }
            SafepointKind::Helper | SafepointKind::Trap(_) => {}
        }
    }
    for check in &code.implicit_checks {
        let site = sites.add(check.pc).u8(p.site_implicit_check);
        write_debug_info(site, session, code, &code.safepoints[check.safepoint as usize]).i32(check.target as i32);
    }
    sites
}
