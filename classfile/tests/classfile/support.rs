//! The JDK's classes, for all tests.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock, Mutex};

use seaway_classfile::jdk::Jdk;
use seaway_classfile::verify::{VerifyError, verify};
use seaway_classfile::{ClassFile, Source};

pub static JDK: LazyLock<Jdk> = LazyLock::new(|| Jdk::find().unwrap_or_else(|error| panic!("{error}")));
pub static IMAGE: LazyLock<Source> = LazyLock::new(|| Source::jdk(&JDK).unwrap());

pub fn java_base() -> Vec<String> {
    IMAGE.module("java.base").unwrap().list().unwrap()
}

pub fn jdk_bytes(name: &str) -> Vec<u8> {
    IMAGE.find(name).unwrap().unwrap()
}

/// A class of the JDK, or else its name.
pub fn load(name: &str) -> Result<Arc<ClassFile>, String> {
    static LOADED: LazyLock<Mutex<HashMap<String, Arc<ClassFile>>>> = LazyLock::new(Mutex::default);
    let mut loaded = LOADED.lock().unwrap();
    if !loaded.contains_key(name) {
        let bytes = IMAGE.find(name).unwrap().ok_or(name)?;
        loaded.insert(name.into(), ClassFile::parse(&bytes).unwrap_or_else(|error| panic!("{name}: {error}")).into());
    }
    Ok(loaded[name].clone())
}

pub fn verify_with_jdk(class: &ClassFile) -> Result<(), VerifyError<String>> {
    verify(class, &mut load)
}

/// Assembles text in which a comma also ends a line.
pub fn assembled(text: &str) -> Vec<u8> {
    seaway_classfile::assemble(&text.replace(", ", "\n")).unwrap()
}
