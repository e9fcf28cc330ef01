//! Stack maps and states, in the installer's format.

use seaway::host::{CompiledMethod, Constant, Kind, Place, Resume, Safepoint, Value, VirtualObject};

use super::stream::{Sites, Stream};
use crate::session::Session;

/// The VM's numbers for basic types.
const FLOAT: u8 = 6;
const DOUBLE: u8 = 7;
const INT: u8 = 10;
const LONG: u8 = 11;
const OBJECT: u8 = 12;
const ILLEGAL: u8 = 99;
const NO_REGISTER: usize = 0xffff;
/// The bytes of a vector register that the VM must keep. Vectors are on the stack at every safepoint.
pub const VECTOR_BYTES: usize = 16;

pub fn write_debug_info<'s>(
    stream: &'s mut Stream,
    session: &Session,
    code: &CompiledMethod,
    safepoint: &Safepoint,
) -> &'s mut Stream {
    let (p, state) = (session.protocol, &code.states[safepoint.state as usize]);
    stream.u8(p.has_reference_map | p.has_frames).count(VECTOR_BYTES).count(safepoint.references.len());
    for &(place, kind) in &safepoint.references {
        stream.u8(0).count(if kind == Kind::Narrow { 4 } else { 8 });
        match place {
            Place::Register(register) => stream.register(register).count(0),
            Place::Stack(offset) => stream.count(NO_REGISTER).count(offset as usize),
        };
    }

    stream.count(state.objects.len());
    for object in &state.objects {
        stream
            .u64(session.class_of_id(object.class()).address())
            .u8(matches!(object, VirtualObject::Box { .. }).into());
    }
    state.objects.iter().for_each(|object| write_slots(stream, session, object.values()));

    stream.count(state.frames.len());
    let mut lock_slots = (code.frame.lock_slots..).step_by(super::LOCK_SLOT_BYTES as usize);
    for frame in &state.frames {
        let resume = match frame.resume {
            Resume::Execute => 0,
            Resume::AfterCall => p.during_call,
            Resume::Rethrow => p.rethrow,
        };
        let parts = [(&frame.locals, p.has_locals), (&frame.stack, p.has_stack), (&frame.locks, p.has_locks)];
        let flags = parts.iter().filter(|(values, _)| !values.is_empty()).fold(resume, |flags, (_, flag)| flags | flag);
        stream.u64(session.method_of(frame.method).address()).i32(frame.bci as i32).u8(flags);
        [&frame.locals, &frame.stack]
            .into_iter()
            .filter(|slots| !slots.is_empty())
            .for_each(|slots| write_slots(stream, session, slots));
        if !frame.locks.is_empty() {
            stream.count(frame.locks.len());
            for ((place, &owner), slot) in frame.locks.iter().enumerate().zip(&mut lock_slots) {
                write_value(stream.u8(frame.elided_locks.contains(&place).into()), session, owner);
                write_value(stream, session, Value::Stored(Place::Stack(slot), Kind::Ref));
            }
        }
    }
    stream
}

/// For profilers. The VM gives an instruction the first record after it, and has room for one record at each pc.
pub fn add_positions(sites: &mut Sites, session: &Session, code: &CompiledMethod) {
    let p = session.protocol;
    let ends = code.positions.iter().skip(1).map(|&(pc, _)| pc).chain([code.instruction_bytes]);
    for (&(start, position), end) in code.positions.iter().zip(ends) {
        let is_check = code.implicit_checks.binary_search_by_key(&end, |check| check.pc).is_ok();
        if start < end && !is_check && code.safepoint_at(end).is_none() {
            let frames =
                Vec::from_iter(std::iter::successors(Some(position), |at| code.scopes[at.scope as usize].caller));
            let site = sites.add(end).u8(p.site_position).u8(p.has_frames).count(frames.len());
            for at in frames.iter().rev() {
                site.u64(session.method_of(code.scopes[at.scope as usize].method).address()).i32(at.bci as i32);
            }
        }
    }
}

fn write_slots(stream: &mut Stream, session: &Session, slots: &[Value]) {
    stream.count(slots.len());
    for &value in slots {
        stream.u8(match value {
            Value::Dead => ILLEGAL,
            Value::Constant(Constant::Int(_)) | Value::Stored(_, Kind::Int) => INT,
            Value::Constant(Constant::Long(_)) | Value::Stored(_, Kind::Long) => LONG,
            Value::Constant(Constant::Float(_)) | Value::Stored(_, Kind::Float) => FLOAT,
            Value::Constant(Constant::Double(_)) | Value::Stored(_, Kind::Double) => DOUBLE,
            _ => OBJECT,
        });
        write_value(stream, session, value);
    }
}

fn write_value(stream: &mut Stream, session: &Session, value: Value) {
    let p = session.protocol;
    let tag = |kind: Kind, [number, reference, narrow]: [u8; 3]| match kind {
        Kind::Ref => reference,
        Kind::Narrow => narrow,
        _ => number,
    };
    match value {
        Value::Dead => stream.u8(p.dead),
        Value::Virtual(index) => stream.u8(p.virtual_object).count(index as usize),
        Value::Constant(Constant::Null) => stream.u8(p.null),
        Value::Constant(Constant::Object(object)) => stream.u8(p.object).u64(session.object_of(object).oop.handle()),
        Value::Constant(Constant::Int(number)) => stream.u8(p.small_number).i32(number),
        Value::Constant(Constant::Float(bits)) => stream.u8(p.small_number).i32(bits as i32),
        Value::Constant(Constant::Long(number)) => stream.u8(p.number).u64(number as u64),
        Value::Constant(Constant::Double(bits)) => stream.u8(p.number).u64(bits),
        Value::Stored(Place::Register(register), kind) => stream
            .u8(tag(kind, [p.number_in_register, p.reference_in_register, p.narrow_in_register]))
            .register(register),
        Value::Stored(Place::Stack(offset), kind) => {
            stream.u8(tag(kind, [p.number_on_stack, p.reference_on_stack, p.narrow_on_stack])).stack_slot(offset)
        }
    };
}
