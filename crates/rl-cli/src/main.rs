//! The `rl` command.

use rl_cli::memory;

#[global_allocator]
static ALLOCATOR: memory::Allocator = memory::Allocator(memory::exit);

fn main() -> std::process::ExitCode {
    rl_cli::main()
}
