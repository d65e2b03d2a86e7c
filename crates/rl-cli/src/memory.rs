//! The binary's allocator: the system's, but running out is an error with a message and status 1.
//!
//! Rust would abort, and its hook for this is not stable. Checking each allocation instead would
//! reach neither the sorts nor the dependencies.
#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::io::Write;

pub(crate) struct Allocator;

// SAFETY: each call goes to `System` unchanged, and `granted` does not unwind.
unsafe impl GlobalAlloc for Allocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller keeps the same contract.
        granted(unsafe { System.alloc(layout) })
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as above.
        granted(unsafe { System.alloc_zeroed(layout) })
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: as above.
        granted(unsafe { System.realloc(block, layout, size) })
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: as above.
        unsafe { System.dealloc(block, layout) }
    }
}

fn granted(block: *mut u8) -> *mut u8 {
    if block.is_null() {
        // The lock is kept, so that other threads do not repeat the message.
        let mut stderr = std::io::stderr().lock();
        let _ = stderr.write_all(
            b"error: there is not enough memory for this problem: make it smaller, or allow more\n",
        );
        std::process::exit(1);
    }
    block
}
