//! Prints the folder of the JDK that Seaway would use.

use seaway_classfile::jdk::{Jdk, JdkError};

fn main() -> Result<(), JdkError> {
    println!("{}", Jdk::find()?.home().display());
    Ok(())
}
