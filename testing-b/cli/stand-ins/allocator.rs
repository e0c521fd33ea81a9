//! The counting allocator of an adopted suite.
//!
//! It is a crate of its own because a program can have only one global allocator: the command
//! links it in, and leaves it out of a suite that declares another.

use std::alloc::System;

use testing_b::CountingAlloc;

#[global_allocator]
static ALLOCATOR: CountingAlloc = CountingAlloc::new(System);
