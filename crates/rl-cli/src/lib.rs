//! Tabular reinforcement learning experiments from TOML configs.
