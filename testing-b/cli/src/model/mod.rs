//! The words of the domain, as types. Nothing here runs or prints anything.

mod side;
pub(crate) mod threshold;

pub(crate) use self::side::{Both, Side};
