//! What `auto` says that it does.

use std::cell::RefCell;
use std::io::Write;

thread_local! {
    static SAID: RefCell<Option<Vec<u8>>> = const { RefCell::new(None) };
}

/// Keeps the messages of the present thread, so that no test sees those of another.
pub(crate) struct Trace;

impl Trace {
    pub(crate) fn start() -> Self {
        SAID.set(Some(Vec::new()));
        let subscriber = tracing_subscriber::fmt().with_max_level(tracing::Level::TRACE);
        // This fails only if another test has set the same subscriber.
        _ = tracing::subscriber::set_global_default(subscriber.with_writer(|| Self).finish());
        Self
    }

    #[track_caller]
    pub(crate) fn assert_took(self, paths: &[&str]) {
        let said = String::from_utf8(SAID.take().unwrap()).unwrap();
        let missed: Vec<_> = paths.iter().filter(|&path| !said.contains(path)).collect();
        assert!(missed.is_empty(), "no model took {missed:?}");
    }
}

impl Write for Trace {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        SAID.with_borrow_mut(|said| said.as_mut().map_or(Ok(bytes.len()), |said| said.write(bytes)))
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}
