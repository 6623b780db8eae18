//! Choosing an instruction set at run time.

use std::{fmt, str::FromStr};

use fearless_simd::Level as Token;
#[cfg(any(target_arch = "x86", target_arch = "x86_64", target_arch = "aarch64"))]
use fearless_simd::Simd;

use crate::{LANES, WIDEST};

/// An instruction set for the kernels. The simulation gives the same bits on all of them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum SimdLevel {
    /// The best that this CPU has.
    #[default]
    Auto,
    /// What every CPU of the architecture has: SSE2 on x86-64, NEON on AArch64.
    Baseline,
    /// x86 SSE2.
    Sse2,
    /// x86 SSE4.2. It runs the kernels of SSE2.
    Sse42,
    /// x86 AVX2 with FMA.
    Avx2,
    /// x86 AVX-512, from Ice Lake and Zen 4 on. The heaviest kernels take sixteen characters at once.
    Avx512,
    /// Arm NEON.
    Neon,
    /// The sixteen lanes of AVX-512, on the baseline's instructions. It tests those kernels on any CPU, slowly.
    Baseline16,
}

const NAMES: [(SimdLevel, &str); 8] = [
    (SimdLevel::Auto, "auto"),
    (SimdLevel::Baseline16, "baseline16"),
    (SimdLevel::Baseline, "baseline"),
    (SimdLevel::Sse2, "sse2"),
    (SimdLevel::Neon, "neon"),
    (SimdLevel::Sse42, "sse4.2"),
    (SimdLevel::Avx2, "avx2"),
    (SimdLevel::Avx512, "avx512"),
];

impl SimdLevel {
    /// The distinct levels that this CPU can run, slowest first.
    pub fn available() -> Vec<SimdLevel> {
        Level::all().into_iter().map(Level::name).collect()
    }
}

impl fmt::Display for SimdLevel {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let entry = NAMES.iter().find(|(level, _)| level == self);
        formatter.pad(entry.map_or("", |(_, name)| name))
    }
}

impl FromStr for SimdLevel {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.replace('_', ".");
        let entry = NAMES.iter().find(|(_, name)| name.eq_ignore_ascii_case(&text));
        entry
            .map(|(level, _)| *level)
            .ok_or_else(|| format!("the levels are {}", NAMES.map(|(_, name)| name).join(", ")))
    }
}

/// Proof that this CPU can run an instruction set.
#[derive(Clone, Copy, Debug)]
pub struct Level {
    token: Token,
    lanes: usize,
}

impl Level {
    /// The level asked for, or `None` where this CPU lacks it.
    pub fn new(request: SimdLevel) -> Option<Self> {
        let best = Token::new();
        match request {
            SimdLevel::Auto => Some(best),
            SimdLevel::Baseline => Some(Token::baseline()),
            SimdLevel::Baseline16 => return Some(Self { token: Token::baseline(), lanes: WIDEST }),
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            SimdLevel::Sse2 => best.as_sse2().map(Simd::level),
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            SimdLevel::Sse42 => best.as_sse4_2().map(Simd::level),
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            SimdLevel::Avx2 => best.as_avx2().map(Simd::level),
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            SimdLevel::Avx512 => best.as_avx512().map(Simd::level),
            #[cfg(target_arch = "aarch64")]
            SimdLevel::Neon => best.as_neon().map(Simd::level),
            _ => None,
        }
        .map(Self::with_kernels)
    }

    /// The best level of this CPU.
    pub fn best() -> Self {
        Self::with_kernels(Token::new())
    }

    /// The best level up to this one that kernels are compiled for. SSE4.2 gains too little to be worth its build.
    fn with_kernels(token: Token) -> Self {
        #[cfg(target_arch = "x86_64")]
        let token = match token {
            Token::Avx512(_) => return Self { token, lanes: WIDEST },
            Token::Avx2(_) => token,
            _ => token.as_sse2().map_or(token, Token::Sse2),
        };
        Self { token, lanes: LANES }
    }

    /// Every distinct level of this CPU, slowest first.
    pub fn all() -> Vec<Self> {
        let mut levels: Vec<Self> = Vec::new();
        for level in NAMES[1..].iter().filter_map(|(request, _)| Self::new(*request)) {
            if levels.iter().all(|known| known.name() != level.name()) {
                levels.push(level);
            }
        }
        levels
    }

    /// How many characters a kernel over [`Lanes`](crate::Lanes) takes at once.
    #[inline(always)]
    pub fn lanes(self) -> usize {
        self.lanes
    }

    /// Which instruction set this is.
    pub fn name(self) -> SimdLevel {
        match self.token {
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            Token::Avx512(_) => SimdLevel::Avx512,
            _ if self.lanes == WIDEST => SimdLevel::Baseline16,
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            Token::Sse2(_) => SimdLevel::Sse2,
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            Token::Sse4_2(_) => SimdLevel::Sse42,
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            Token::Avx2(_) => SimdLevel::Avx2,
            #[cfg(target_arch = "aarch64")]
            Token::Neon(_) => SimdLevel::Neon,
            _ => SimdLevel::Baseline,
        }
    }

    #[doc(hidden)]
    #[inline(always)]
    pub fn token(self) -> Token {
        self.token
    }
}
