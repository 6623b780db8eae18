//! Keeps the host's locale out of Lua, whose C code orders strings, tells letters and writes numbers by it.

/// While it lives, this thread has the plain C locale. Other threads keep theirs.
pub(crate) struct PlainLocale {
    #[cfg(unix)]
    plain: libc::locale_t,
    #[cfg(unix)]
    earlier: libc::locale_t,
}

#[cfg(not(unix))]
impl PlainLocale {
    pub fn enter() -> Self {
        Self {}
    }
}

#[cfg(unix)]
#[expect(unsafe_code, reason = "a thread's locale has no safe binding")]
impl PlainLocale {
    pub fn enter() -> Self {
        // SAFETY: the name ends in a zero, and a null base is allowed.
        let plain =
            unsafe { libc::newlocale(libc::LC_ALL_MASK, c"C".as_ptr(), std::ptr::null_mut()) };
        // SAFETY: it is a live locale, or null, which only asks for the present one.
        Self { plain, earlier: unsafe { libc::uselocale(plain) } }
    }
}

#[cfg(unix)]
#[expect(unsafe_code, reason = "a thread's locale has no safe binding")]
impl Drop for PlainLocale {
    fn drop(&mut self) {
        if !self.plain.is_null() {
            // SAFETY: raw pointers keep this on its own thread, which stops using the locale before it is freed.
            unsafe {
                libc::uselocale(self.earlier);
                libc::freelocale(self.plain);
            }
        }
    }
}
