//! Prints a program in the style of Java.

use std::fmt::{self, Display, Formatter};

use super::types::Ty;
use super::{Kind, Local, Method, Node, Program};

impl Display for Program {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for (flags, name, ty) in &self.fields {
            writeln!(f, "{flags} {} {name};", ty.java())?;
        }
        let mut depth = 0;
        for line in self.methods.iter().map(Method::to_string).collect::<String>().replace("Program.", "").lines() {
            depth -= usize::from(line.starts_with('}'));
            writeln!(f, "{}{line}", "    ".repeat(depth))?;
            depth += usize::from(line.ends_with('{'));
        }
        Ok(())
    }
}

impl Display for Method {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let parameters = Vec::from_iter(self.parameters.iter().map(|local| format!("{} {local}", local.ty.java())));
        let Method { flags, name, body, result, .. } = self;
        write!(f, "\n{flags} {} {name}({}) {{\n{body}", result.ty.java(), parameters.join(", "))?;
        if result.ty == Ty::Void { writeln!(f, "}}") } else { writeln!(f, "return {result};\n}}") }
    }
}

/// The name tells the type, as in `int3` or `bytes4`.
impl Display for Local {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.ty.java().replace("[]", "s"), self.id)
    }
}

/// A statement ends its line.
impl Display for Node {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let kids = &self.kids;
        match &self.kind {
            Kind::Integer(_) if self.ty.is_reference() => write!(f, "null"),
            Kind::Integer(value) => write!(f, "{value}{}", if self.ty == Ty::Long { "L" } else { "" }),
            Kind::Fraction(value) if self.ty == Ty::Float => write!(f, "{:?}f", *value as f32),
            Kind::Fraction(value) => write!(f, "{value:?}"),
            Kind::Load(local) => write!(f, "{local}"),
            Kind::Store(local) => writeln!(f, "{local} = {};", kids[0]),
            Kind::Increment(local, step) => writeln!(f, "{local} += {step};"),
            Kind::Block => kids.iter().try_for_each(|kid| kid.fmt(f)),
            Kind::Labelled(id) => writeln!(f, "block{id}: {{\n{}}}", kids[0]),
            Kind::Break(id) => writeln!(f, "break block{id};"),
            Kind::Compare(relation) => {
                write!(f, "{} {} {}", kids[0], ["==", "!=", "<", ">=", ">", "<="][*relation as usize], kids[1])
            }
            Kind::Not => write!(f, "!({})", kids[0]),
            Kind::And => write!(f, "({} && {})", kids[0], kids[1]),
            Kind::Or => write!(f, "({} || {})", kids[0], kids[1]),
            Kind::Form(form) => {
                let mut pieces = form.java.split('$');
                let mut text = pieces.next().unwrap_or_default().to_owned();
                for piece in pieces {
                    let rest = piece.trim_start_matches(|c: char| c.is_ascii_digit());
                    let index: usize = piece[..piece.len() - rest.len()].parse().map_err(|_| fmt::Error)?;
                    text.extend([&kids[index].to_string(), rest]);
                }
                let end = match self.ty {
                    Ty::Void if text.ends_with('}') => "\n",
                    Ty::Void if !text.ends_with('\n') => ";\n",
                    _ => "",
                };
                write!(f, "{text}{end}")
            }
        }
    }
}
