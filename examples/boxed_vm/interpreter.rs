//! The VM's values, objects and interpreter. It counts the ways of each branch, and leaves calls to `jit.rs`.

use std::sync::{Arc, Mutex};

use crate::Vm;
use crate::program::*;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Value {
    Int(i32),
    /// A place in the table of objects, counted from 1; 0 is null.
    Object(usize),
}

pub struct Object {
    pub class: u16,
    pub size: Mutex<i32>,
}

/// A result, or the handle of an exception.
pub type Completion = Result<Value, usize>;

pub struct Frame {
    pub method: u16,
    pub index: usize,
    pub locals: Vec<Value>,
    pub stack: Vec<Value>,
}

impl Frame {
    fn pop(&mut self) -> Value {
        self.stack.pop().expect("an operand")
    }

    fn pop_int(&mut self) -> i32 {
        let Value::Int(number) = self.pop() else { panic!("an object in the place of an int") };
        number
    }
}

impl Vm {
    /// Objects live for ever here. A VM that frees them asks `Runtime::visit_roots` which ones compiled code holds.
    pub fn allocate(&self, class: u16) -> usize {
        let mut objects = self.objects.borrow_mut();
        objects.push(Arc::new(Object { class, size: Mutex::new(0) }));
        objects.len()
    }

    pub fn object(&self, handle: usize) -> Arc<Object> {
        self.objects.borrow()[handle - 1].clone()
    }

    fn dereference(&self, value: Value) -> Result<Arc<Object>, usize> {
        if let Value::Object(handle @ 1..) = value {
            Ok(self.object(handle))
        } else {
            Err(self.allocate(NULL_POINTER_EXCEPTION))
        }
    }

    /// Runs a frame to its end. With `call`, its instruction is a call that has ended so.
    pub fn interpret(&self, mut frame: Frame, mut call: Option<Completion>) -> Completion {
        loop {
            let (method, index) = (&METHODS[usize::from(frame.method)], frame.index);
            frame.index += 1;
            let step = match (call.take(), method.code[index]) {
                (Some(completion), _) => completion.map(|result| frame.stack.push(result)),
                (None, Insn::Return) => return Ok(frame.pop()),
                (None, instruction) => self.execute(&mut frame, index, instruction),
            };
            if let Err(exception) = step {
                frame.index = method.handler.map(|at| at as usize).filter(|&at| index < at).ok_or(exception)?;
                frame.stack = vec![Value::Object(exception)];
            }
        }
    }

    fn execute(&self, frame: &mut Frame, index: usize, instruction: Insn) -> Result<(), usize> {
        let result = match instruction {
            Insn::Push(number) => Value::Int(number.into()),
            Insn::Null => Value::Object(0),
            Insn::Load(local) | Insn::LoadObject(local) => frame.locals[usize::from(local)],
            Insn::Dup => frame.stack[frame.stack.len() - 1],
            Insn::Add => Value::Int(frame.pop_int().wrapping_add(frame.pop_int())),
            Insn::Mul => Value::Int(frame.pop_int().wrapping_mul(frame.pop_int())),
            Insn::Div => match [frame.pop_int(), frame.pop_int()] {
                [0, _] => return Err(self.allocate(ARITHMETIC_EXCEPTION)),
                [divisor, dividend] => Value::Int(dividend.wrapping_div(divisor)),
            },
            Insn::New(class) => Value::Object(self.allocate(class)),
            Insn::GetSize => Value::Int(*self.dereference(frame.pop())?.size.lock().expect("no panic")),
            Insn::Call(mut method) => {
                let arguments = frame.stack.split_off(frame.stack.len() - self.argument_count(method));
                if METHODS[usize::from(method)].holder.is_some() {
                    method = select(self.dereference(arguments[0])?.class, method);
                }
                self.invoke(method, &arguments)?
            }
            _ => return self.execute_statement(frame, index, instruction),
        };
        frame.stack.push(result);
        Ok(())
    }

    fn execute_statement(&self, frame: &mut Frame, index: usize, instruction: Insn) -> Result<(), usize> {
        match instruction {
            Insn::Store(local) => frame.locals[usize::from(local)] = frame.pop(),
            Insn::Goto(target) => frame.index = target as usize,
            Insn::IfLess(target) => {
                let [right, left] = [frame.pop_int(), frame.pop_int()];
                self.branches.borrow_mut().entry((frame.method, index)).or_default()[usize::from(left >= right)] += 1;
                frame.index = if left < right { target as usize } else { frame.index };
            }
            Insn::SetSize => {
                let size = frame.pop_int();
                *self.dereference(frame.pop())?.size.lock().expect("no panic") = size;
            }
            Insn::Print => self.output.borrow_mut().push(frame.pop_int()),
            _ => _ = frame.pop(),
        }
        Ok(())
    }
}
