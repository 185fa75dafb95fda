//! Calls heapsake's shim if it is preloaded, and otherwise does nothing.

use std::ffi::CString;
use std::os::raw::{c_char, c_void};

type TakesName = unsafe extern "C" fn(name: *const c_char);

const RTLD_DEFAULT: *mut c_void = std::ptr::null_mut();

extern "C" {
    fn dlsym(handle: *mut c_void, symbol: *const c_char) -> Option<TakesName>;
}

pub fn checkpoint(name: &str) {
    let symbol = CString::new("heapsake_checkpoint").unwrap();
    let name = CString::new(name).expect("a checkpoint's name has no NUL");
    // SAFETY: both strings end in NUL, and heapsake.h declares the function with this type.
    unsafe {
        if let Some(function) = dlsym(RTLD_DEFAULT, symbol.as_ptr()) {
            function(name.as_ptr());
        }
    }
}
