//! The `rl` command.

fn main() -> std::process::ExitCode {
    rl_cli::main()
}
