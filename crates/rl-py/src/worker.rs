//! Running a job so that Ctrl-C stops it, and neither a panic nor a lack of memory ends Python.
//!
//! A job runs on a pool of threads of its own, while the caller waits without the interpreter's
//! lock and looks for signals. An allocator may not unwind, so a thread of a pool whose allocation
//! fails sleeps for ever; the caller raises `MemoryError`, and the pool is never used again.
//!
//! Handing over would cost more than a tiny job, so that runs on the calling thread. If an
//! allocation fails there, a reserve that is larger than any such job is freed for it.

use pyo3::exceptions::{PyMemoryError, PyRuntimeError};
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};
use rl_cli::{Error, memory};
use rl_core::Observer;
use std::cell::Cell;
use std::ops::ControlFlow;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

pyo3::import_exception!(tabular_rl._errors, InputError);
pyo3::import_exception!(tabular_rl._errors, NoAnswerError);

/// The most numbers in a job that runs on the calling thread. It must stay below the sizes from
/// which the crates use threads, since rayon's own pool does not survive a fork.
const TINY: usize = 100_000;

/// The bytes that are set aside for such a job. They are never touched.
const RESERVE_BYTES: usize = 32 << 20;

/// How often a waiting caller looks for signals, and for a lack of memory.
const POLL: Duration = Duration::from_millis(20);

/// How long an interrupted job gets to stop, before it is left to do so in the background.
const GRACE: Duration = Duration::from_millis(300);

#[global_allocator]
static ALLOCATOR: memory::Allocator = memory::Allocator(out_of_memory);

/// Whether the process is the `rl` command, and no interpreter that a user needs.
pub(crate) static IS_COMMAND: AtomicBool = AtomicBool::new(false);

static RESERVE: Mutex<Vec<u8>> = Mutex::new(Vec::new());
static IDLE: Mutex<Vec<Pool>> = Mutex::new(Vec::new());

thread_local! {
    /// On a thread of a pool, where it says that memory has run out.
    static STARVED: Cell<Option<&'static AtomicBool>> = const { Cell::new(None) };
}

extern "C" fn out_of_memory() -> bool {
    if IS_COMMAND.load(Relaxed) {
        memory::exit();
    }
    let Some(starved) = STARVED.get() else {
        return std::mem::take(&mut *lock(&RESERVE)).capacity() > 0;
    };
    starved.store(true, Relaxed);
    loop {
        std::thread::sleep(Duration::from_secs(3600));
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn no_memory() -> PyErr {
    PyMemoryError::new_err(memory::MESSAGE)
}

fn hold_reserve() -> PyResult<()> {
    if lock(&RESERVE).capacity() == 0 {
        let mut reserve = Vec::new();
        reserve.try_reserve_exact(RESERVE_BYTES).map_err(|_| no_memory())?;
        *lock(&RESERVE) = reserve;
    }
    Ok(())
}

struct Pool {
    threads: ThreadPool,
    /// How many threads were asked for; 0 stands for all cores.
    asked: usize,
    /// A forked process inherits the pool, but not its threads.
    process: u32,
    starved: &'static AtomicBool,
}

impl Pool {
    fn take(asked: usize) -> PyResult<Self> {
        let (mut idle, process) = (lock(&IDLE), std::process::id());
        idle.extract_if(.., |pool| pool.process != process).for_each(std::mem::forget);
        if let Some(at) = idle.iter().position(|pool| pool.asked == asked) {
            return Ok(idle.swap_remove(at));
        }
        idle.clear();
        let starved: &AtomicBool = Box::leak(Box::default());
        let builder = ThreadPoolBuilder::new().start_handler(|_| STARVED.set(Some(starved)));
        let threads = builder.num_threads(asked).build();
        let refused = |error| PyMemoryError::new_err(format!("cannot start threads: {error}"));
        Ok(Self { threads: threads.map_err(refused)?, asked, process, starved })
    }
}

/// How a job is to be run.
#[derive(Clone, Copy)]
pub(crate) enum Effort {
    /// Its time and memory are in proportion to this many numbers.
    Size(usize),
    /// They are not known. It gets this many threads, or all cores for 0.
    Threads(usize),
}

impl Effort {
    pub(crate) const UNKNOWN: Self = Self::Threads(0);
}

/// Runs a job, and turns whatever goes wrong into an exception.
pub(crate) fn run<T: Send + 'static>(
    py: Python<'_>,
    effort: Effort,
    job: impl FnOnce(&Observer) -> Result<T, Error> + Send + 'static,
) -> PyResult<T> {
    hold_reserve()?;
    let caught = |observer| catch_unwind(AssertUnwindSafe(|| job(&observer)));
    let outcome = match effort {
        Effort::Size(..=TINY) => caught(Observer::default()),
        Effort::Size(_) => on_pool(py, Pool::take(0)?, caught)?,
        Effort::Threads(threads) => on_pool(py, Pool::take(threads)?, caught)?,
    };
    let returned = outcome.map_err(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        let text = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("a panic");
        PyRuntimeError::new_err(format!("this is a bug in tabular_rl: {text}"))
    });
    returned?.map_err(|error| {
        let text = error.to_string();
        let text = text.strip_prefix("error: ").unwrap_or(&text).to_owned();
        if error.status() == 2 { InputError::new_err(text) } else { NoAnswerError::new_err(text) }
    })
}

/// Calls Python from a job, unless it is shutting down. A thread must not sleep for ever while it
/// holds the interpreter's lock, so it relies on the reserve meanwhile.
pub(crate) fn attach<T>(call: impl FnOnce(Python<'_>) -> T) -> Option<T> {
    let starved = STARVED.take();
    let outcome = Python::try_attach(call);
    STARVED.set(starved);
    outcome
}

/// Runs a job that calls [`attach`] often, and keeps Python's state of the thread between the calls.
pub(crate) fn keeping_thread<T: Send>(job: impl FnOnce() -> T + Send) -> Option<T> {
    let starved = STARVED.get();
    attach(|py| {
        py.detach(|| {
            STARVED.set(starved);
            let outcome = job();
            STARVED.set(None);
            outcome
        })
    })
}

fn on_pool<T: Send + 'static>(
    py: Python<'_>,
    pool: Pool,
    job: impl FnOnce(Observer) -> T + Send + 'static,
) -> PyResult<T> {
    let observer = Observer::new(|_| ControlFlow::Continue(()));
    let (send, mut receive) = channel();
    let observed = observer.clone();
    pool.threads.spawn(move || drop(send.send(job(observed))));
    let mut wait = |time| {
        let receive = &mut receive;
        py.detach(move || receive.recv_timeout(time))
    };
    let error = loop {
        match wait(POLL) {
            Ok(outcome) => {
                if !pool.starved.load(Relaxed) {
                    lock(&IDLE).push(pool);
                }
                return Ok(outcome);
            }
            Err(RecvTimeoutError::Timeout) if !pool.starved.load(Relaxed) => {}
            Err(_) => break no_memory(),
        }
        if let Err(signal) = py.check_signals() {
            break signal;
        }
    };
    observer.cancel();
    let _ = wait(GRACE);
    Err(error)
}
