//! `cargo xtask dist`: a release archive and a wheel, checked by running them outside the checkout.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs, io};

/// What to build the wheel with.
#[derive(clap::Args)]
pub(crate) struct Options {
    /// Python 3.10 or later, with its venv module.
    #[arg(long, default_value = if cfg!(windows) { "python" } else { "python3" })]
    python: PathBuf,
    /// Build only the archive, which needs no Python.
    #[arg(long)]
    no_wheel: bool,
}

#[allow(clippy::print_stdout)]
pub(crate) fn run(options: &Options) -> Result<(), Box<dyn Error>> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).parent().ok_or("xtask has no parent")?;
    let folder = root.join("target/dist");
    fs::create_dir_all(&folder)?;
    println!("{}", archive(root, &folder)?.display());
    if !options.no_wheel {
        println!("{}", wheel(root, &folder, &options.python)?.display());
    }
    Ok(())
}

/// Builds `rl-VERSION-ARCH-OS.tar.gz` with the binary, configs, manual and completions.
fn archive(root: &Path, folder: &Path) -> Result<PathBuf, Box<dyn Error>> {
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

    let archive = folder.join(format!("{name}.tar.gz"));
    output(Command::new("tar").arg("-czf").arg(&archive).arg(&name).current_dir(&staging))?;

    let trial = tempfile::tempdir()?;
    output(Command::new("tar").arg("-xzf").arg(&archive).current_dir(&trial))?;
    let unpacked = trial.path().join(&name);
    output(
        Command::new(unpacked.join(&rl)).args(["run", "configs/cliff.toml"]).current_dir(&unpacked),
    )?;
    fs::metadata(unpacked.join("results/cliff/report.html"))?;
    Ok(archive)
}

/// Builds the wheel as `pip install` of the source does, and tries it in a new environment.
fn wheel(root: &Path, folder: &Path, python: &Path) -> Result<PathBuf, Box<dyn Error>> {
    let trial = tempfile::tempdir()?;
    output(Command::new(python).args(["-m", "venv"]).arg(trial.path().join("venv")))
        .map_err(|error| format!("{error}; the wheel needs Python, and --no-wheel skips it"))?;
    let tool = |name: &str| {
        let tools = trial.path().join(if cfg!(windows) { "venv/Scripts" } else { "venv/bin" });
        let mut command = Command::new(tools.join(name));
        command
            .current_dir(&trial)
            .env_remove("PYTHONPATH")
            .env("PIP_DISABLE_PIP_VERSION_CHECK", "1");
        command
    };
    output(
        tool("pip")
            .args(["wheel", "--no-deps", "--no-cache-dir", "--wheel-dir", "built"])
            .arg(root.join("crates/rl-py"))
            // The wheel's name then says which systems it runs on.
            .env("MATURIN_PEP517_ARGS", "--compatibility pypi"),
    )?;
    let built = fs::read_dir(trial.path().join("built"))?.next().ok_or("pip built no wheel")??;

    output(tool("pip").arg("install").arg(built.path()))?;
    output(tool("rl").args(["new", "cliff"]))?;
    output(tool("rl").args(["run", "cliff.toml"]))?;
    fs::metadata(trial.path().join("results/cliff/report.html"))?;
    output(tool("python").args(["-c", "import tabular_rl as rl; rl.solve('taxi', 0.9).values"]))?;
    let wheel = folder.join(built.file_name());
    fs::copy(built.path(), &wheel)?;
    Ok(wheel)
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
