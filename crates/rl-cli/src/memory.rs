//! An allocator that lets a program choose what happens when memory runs out.
//!
//! Rust would abort, and its hook for this is not stable. Reserving fallibly at a few large
//! allocations cannot replace this, because the one that fails is whichever comes last. Six jobs
//! under ten limits on their address space each gave 59 failures in 22 functions, and the five
//! commonest of those account for only 34.
#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::io::Write;

/// What a user is told.
pub const MESSAGE: &str =
    "there is not enough memory for this problem: make it smaller, or allow more";

/// The system's allocator, which calls a function when it fails. The function returns whether it
/// has freed memory, so that the request is worth repeating. It must not allocate.
pub struct Allocator(pub extern "C" fn() -> bool);

impl Allocator {
    #[inline]
    fn granted(&self, request: impl Fn() -> *mut u8) -> *mut u8 {
        let mut block = request();
        while block.is_null() && self.0() {
            block = request();
        }
        block
    }
}

// SAFETY: each call goes to `System` unchanged, and an `extern "C"` function does not unwind.
unsafe impl GlobalAlloc for Allocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller keeps the same contract.
        self.granted(|| unsafe { System.alloc(layout) })
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as above.
        self.granted(|| unsafe { System.alloc_zeroed(layout) })
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: as above, and a failed attempt leaves the block as it was.
        self.granted(|| unsafe { System.realloc(block, layout, size) })
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: as above.
        unsafe { System.dealloc(block, layout) }
    }
}

/// Ends the process with the [`MESSAGE`] and status 1.
pub extern "C" fn exit() -> bool {
    // The lock is kept, so that other threads do not repeat the message.
    let mut stderr = std::io::stderr().lock();
    let _ = writeln!(stderr, "error: {MESSAGE}");
    std::process::exit(1)
}
