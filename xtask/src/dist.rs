//! `cargo xtask dist`: a release archive, checked by running it outside the checkout.

use std::error::Error;
use std::path::Path;
use std::process::{Command, Stdio};
use std::{env, fs, io};

/// Builds `target/dist/rl-VERSION-ARCH-OS.tar.gz` with the binary, configs, manual and completions.
#[allow(clippy::print_stdout)]
pub(crate) fn run() -> Result<(), Box<dyn Error>> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).parent().ok_or("xtask has no parent")?;
    let cargo = env::var_os("CARGO").unwrap_or_else(|| "cargo".into());
    output(
        Command::new(cargo)
            .args(["build", "--release", "--locked", "--package", "rl-cli"])
            .current_dir(root),
    )?;

    // This task is itself a release build, so the binary lies beside it.
    let rl = format!("rl{}", env::consts::EXE_SUFFIX);
    let built = env::current_exe()?.with_file_name(&rl);
    let name =
        format!("rl-{}-{}-{}", env!("CARGO_PKG_VERSION"), env::consts::ARCH, env::consts::OS);
    let staging = tempfile::tempdir()?;
    let package = staging.path().join(&name);
    fs::create_dir_all(package.join("completions"))?;
    fs::copy(&built, package.join(&rl))?;
    for item in ["README.md", "CHANGELOG.md", "configs", "docs"] {
        copy(&root.join(item), &package.join(item))?;
    }
    for (shell, file) in
        [("bash", "rl.bash"), ("zsh", "_rl"), ("fish", "rl.fish"), ("powershell", "_rl.ps1")]
    {
        fs::write(
            package.join("completions").join(file),
            output(Command::new(&built).args(["completions", shell]))?,
        )?;
    }

    let folder = root.join("target/dist");
    fs::create_dir_all(&folder)?;
    let archive = folder.join(format!("{name}.tar.gz"));
    output(Command::new("tar").arg("-czf").arg(&archive).arg(&name).current_dir(&staging))?;

    let trial = tempfile::tempdir()?;
    output(Command::new("tar").arg("-xzf").arg(&archive).current_dir(&trial))?;
    let unpacked = trial.path().join(&name);
    output(
        Command::new(unpacked.join(&rl)).args(["run", "configs/cliff.toml"]).current_dir(&unpacked),
    )?;
    fs::metadata(unpacked.join("results/cliff/report.html"))?;
    println!("{}", archive.display());
    Ok(())
}

fn copy(from: &Path, to: &Path) -> io::Result<()> {
    if from.is_file() {
        return fs::copy(from, to).map(drop);
    }
    fs::create_dir(to)?;
    let entries = fs::read_dir(from)?.collect::<Result<Vec<_>, _>>()?;
    // Results of configs that were run in place are not part of the package.
    let mut shipped = entries.iter().filter(|entry| entry.file_name() != "results");
    shipped.try_for_each(|entry| copy(&entry.path(), &to.join(entry.file_name())))
}

/// What a command prints, if it succeeds.
fn output(command: &mut Command) -> Result<Vec<u8>, Box<dyn Error>> {
    let done = command
        .stderr(Stdio::inherit())
        .output()
        .map_err(|error| format!("{command:?}: {error}"))?;
    if done.status.success() { Ok(done.stdout) } else { Err(format!("{command:?} failed").into()) }
}
