//! Installs code and tells perf about it.

use std::borrow::Cow;

use seaway::runtime::tools::{MethodSource, Symbol, Tools};

use super::{Installed, Method, SETTINGS, Vm, read};

/// Code on its way to the VM.
pub struct Announcement<'a> {
    /// The code, with the room that perf needs after it.
    pub bytes: Cow<'a, [u8]>,
    told: Option<(Tools, Symbol)>,
}

impl<'a> Announcement<'a> {
    /// Calls `describe` only if perf is to be told.
    pub fn new(code: &'a [u8], describe: impl FnOnce() -> Symbol) -> Self {
        let perf = SETTINGS.get().and_then(|settings| settings.perf.clone());
        let told = perf.map(|perf| (Tools { perf: Some(perf), gdb: None }, describe()));
        let mut bytes = Cow::Borrowed(code);
        if let Some((tools, symbol)) = &told {
            bytes.to_mut().resize(code.len() + tools.room(symbol), 0);
        }
        Self { bytes, told }
    }

    /// As [`Vm::install`].
    pub fn install(self, vm: Vm, stream: &[u8], speculations: Option<(Method, &[u8])>) -> Result<Installed, String> {
        let installed = vm.install(stream, &self.bytes, speculations)?;
        if let (Some((tools, symbol)), &Installed::At(address)) = (&self.told, &installed) {
            // SAFETY: the VM has copied that many bytes there, and never unmaps its code cache.
            let linked: Vec<u8> = (0..self.bytes.len() as i32).map(|offset| unsafe { read(address, offset) }).collect();
            _ = tools.announce(symbol, address, &linked);
        }
        Ok(installed)
    }
}

impl Method {
    pub fn source(self) -> MethodSource {
        let class = self.holder();
        MethodSource::new(&class.name(), &self.name(), &self.descriptor(), class.source_file().as_deref(), self.lines())
    }
}
