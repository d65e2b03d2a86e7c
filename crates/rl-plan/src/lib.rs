//! Exact evaluation and dynamic programming with proven error bounds.
