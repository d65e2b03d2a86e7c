//! Bandits and tabular learners, for one step or many seeds at a time.
