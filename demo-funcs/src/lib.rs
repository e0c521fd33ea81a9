//! The functions that the demo benchmarks measure. Their Go twins are in `go/`.

mod int_to_string;
mod list;

pub use int_to_string::{format_int, int2_string_fmt, int2_string_format, int2_string_itoa};
pub use list::{is_in_list, is_in_list_reflect};
