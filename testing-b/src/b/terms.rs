//! The words in which a benchmark is given advice.

/// What a benchmark's own harness calls the things that warnings advise.
#[derive(Clone, Copy)]
pub struct Terms {
    /// The loop whose iterations the harness sees.
    pub plain_loop: &'static str,
    /// What makes each input right before its call.
    pub one_at_a_time: &'static str,
    /// The loop that lends its inputs.
    pub by_reference: &'static str,
    /// How to time a future.
    pub awaiting: &'static str,
}

impl Terms {
    /// testing-b's own.
    pub const NATIVE: Self = Self {
        plain_loop: "b.iter",
        one_at_a_time: "b.iter_each",
        by_reference: "b.iter_with_ref",
        awaiting: "runtime.block_on(async { while b.looping() { work().await; } })",
    };
}
