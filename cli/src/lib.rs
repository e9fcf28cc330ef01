//! The seaway command.
