//! Checks testing-b against Go and criterion.
