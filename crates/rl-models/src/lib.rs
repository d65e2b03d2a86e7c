//! Built-in decision problems, and model files in and out.
