//! The instruction sets, and the one switch into them.

use std::fmt;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

use fearless_simd::Level;
#[cfg(target_arch = "x86_64")]
use fearless_simd::{Avx2, Avx512};

/// An instruction set that this CPU has.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Isa {
    /// 512-bit vectors, from Ice Lake and Zen 4 on.
    #[cfg(target_arch = "x86_64")]
    Avx512(Avx512),
    /// 256-bit vectors with fused multiply-add.
    #[cfg(target_arch = "x86_64")]
    Avx2(Avx2),
    /// What every CPU of the target has: SSE2, or NEON.
    Baseline(Level),
}

impl Isa {
    /// Every instruction set that this CPU has, the widest first.
    pub fn available() -> Vec<Self> {
        let level = Level::new();
        #[cfg(target_arch = "x86_64")]
        let (wider, level) =
            ([level.as_avx512().map(Self::Avx512), level.as_avx2().map(Self::Avx2)], level);
        #[cfg(not(target_arch = "x86_64"))]
        let wider: [Option<Self>; 0] = [];
        wider.into_iter().flatten().chain([Self::Baseline(level)]).collect()
    }

    /// The one in use: the widest, unless `PUNCHCUT_SIMD` names another of [`Isa::available`].
    #[inline]
    pub fn current() -> Self {
        // One byte is all that a short call can afford to look at.
        static CHOSEN: AtomicU8 = AtomicU8::new(0);
        match CHOSEN.load(Relaxed) {
            // SAFETY: `choose` found this instruction set.
            #[cfg(target_arch = "x86_64")]
            3 => Self::Avx512(unsafe { Avx512::assume_supported() }),
            // SAFETY: as above.
            #[cfg(target_arch = "x86_64")]
            2 => Self::Avx2(unsafe { Avx2::assume_supported() }),
            1 => Self::Baseline(Level::baseline()),
            _ => Self::choose(&CHOSEN),
        }
    }

    #[cold]
    fn choose(chosen: &AtomicU8) -> Self {
        let available = Self::available();
        let wanted = std::env::var("PUNCHCUT_SIMD").unwrap_or_default();
        let named = available.iter().position(|isa| wanted.eq_ignore_ascii_case(isa.name()));
        // Each instruction set comes with all the narrower ones, so its rank says which it is.
        let rank = (available.len() - named.unwrap_or(0)) as u8;
        // The first choice stands, should the variable change between two threads' looks at it.
        let _ = chosen.compare_exchange(0, rank, Relaxed, Relaxed);
        Self::current()
    }

    /// `avx512`, `avx2`, `sse2`, `neon` or `portable`.
    pub fn name(self) -> &'static str {
        match self {
            #[cfg(target_arch = "x86_64")]
            Self::Avx512(_) => "avx512",
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(_) => "avx2",
            Self::Baseline(_) if cfg!(target_arch = "x86_64") => "sse2",
            Self::Baseline(_) if cfg!(target_arch = "aarch64") => "neon",
            Self::Baseline(_) => "portable",
        }
    }
}

/// Keeps the baseline's copy of a kernel out of the function that chooses, which then needs no
/// frame of its own.
#[doc(hidden)]
#[inline(never)]
pub fn out_of_line<R>(body: impl FnOnce() -> R) -> R {
    body()
}

impl fmt::Display for Isa {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// Evaluates an expression with a [`Simd`](crate::simd::Simd) token, compiled once for each
/// instruction set: `dispatch!(simd => kernel(simd, x))`, or `dispatch!(isa, simd => ..)`.
#[doc(hidden)]
#[macro_export]
macro_rules! __dispatch {
    ($simd:ident => $body:expr) => {
        $crate::__dispatch!($crate::simd::Isa::current(), $simd => $body)
    };
    ($isa:expr, $simd:pat => $body:expr) => {
        $crate::__switch!($isa, $simd => #[inline(always)] || $body)
    };
}

/// Calls a closure with the instruction set of an [`Isa`], whose token it can use.
// Unlike fearless_simd's own, it leaves out SSE4.2: a quarter of the build for CPUs of 2008-2012.
#[cfg(target_arch = "x86_64")]
#[doc(hidden)]
#[macro_export]
macro_rules! __switch {
    (@on $token:ident, $simd:pat => $closure:expr) => {{
        let $simd = $token;
        $crate::simd::Simd::vectorize($token, $closure)
    }};
    ($isa:expr, $simd:pat => $closure:expr) => {
        match $isa {
            $crate::simd::Isa::Avx512(token) => $crate::__switch!(@on token, $simd => $closure),
            $crate::simd::Isa::Avx2(token) => $crate::__switch!(@on token, $simd => $closure),
            _ => {
                let $simd = $crate::simd::fearless_simd::Level::baseline().as_sse2().expect("x86-64 has SSE2");
                $crate::simd::out_of_line($closure)
            }
        }
    };
}

/// Calls a closure with the instruction set of an [`Isa`], whose token it can use.
#[cfg(not(target_arch = "x86_64"))]
#[doc(hidden)]
#[macro_export]
macro_rules! __switch {
    ($isa:expr, $simd:pat => $closure:expr) => {
        match $isa {
            $crate::simd::Isa::Baseline(level) => $crate::simd::fearless_simd::dispatch!(level, token => {
                let $simd = token;
                $crate::simd::Simd::vectorize(token, $closure)
            }),
            #[allow(unreachable_patterns)]
            _ => ::core::unreachable!(),
        }
    };
}
