//! What the times were taken on.

use std::hint::black_box;

use serde::{Deserialize, Serialize};
use sysinfo::{
    CpuRefreshKind, MemoryRefreshKind, ProcessRefreshKind, ProcessesToUpdate, RefreshKind, System,
};
use teem::SimdLevel;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Machine {
    pub cpu: String,
    pub cores: usize,
    /// The best level that it has.
    pub simd: String,
    pub memory_bytes: u64,
    pub system: String,
    /// `release` or `debug`, and whether it was compiled for more than the baseline.
    pub build: String,
}

impl Machine {
    pub fn this() -> Self {
        let wanted = RefreshKind::nothing()
            .with_cpu(CpuRefreshKind::nothing())
            .with_memory(MemoryRefreshKind::nothing().with_ram());
        let system = System::new_with_specifics(wanted).ok();
        let cpu = system.iter().flat_map(System::cpus).map(|cpu| cpu.brand().trim()).next();
        Self {
            cpu: cpu.filter(|name| !name.is_empty()).unwrap_or("an unknown CPU").to_owned(),
            cores: std::thread::available_parallelism().map_or(1, usize::from),
            simd: SimdLevel::available().pop().unwrap_or_default().to_string(),
            memory_bytes: system.as_ref().map_or(0, System::total_memory),
            system: format!("{} {}", std::env::consts::OS, std::env::consts::ARCH),
            build: [
                if cfg!(debug_assertions) { "debug" } else { "release" },
                if cfg!(target_feature = "avx2") { " +avx2" } else { "" },
            ]
            .concat(),
        }
    }
}

/// Memory is to the nearest GiB, as the exact figure changes between boots.
impl std::fmt::Display for Machine {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { cpu, cores, simd, system, build, .. } = self;
        let memory = self.memory_bytes as f64 / f64::from(1 << 30);
        write!(formatter, "{cpu}, {cores} cores, {simd}, {memory:.0} GiB, {system}, {build} build")
    }
}

/// The bytes of this process that are in memory, or 0 where the system does not tell.
pub fn resident_bytes() -> u64 {
    let (Ok(mut system), Ok(own)) = (System::new(), sysinfo::get_current_pid()) else { return 0 };
    let memory = ProcessRefreshKind::nothing().with_memory();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[own]), false, memory);
    system.process(own).map_or(0, sysinfo::Process::memory)
}

/// Fixed work that no change to the engine touches, to tell a slower machine from slower code. Baselines hold
/// its time, so it must stay as it is. Its width is spelled out, so that no compiler flag changes it.
#[inline(never)]
pub fn yardstick() {
    let mut values = [glam::Vec4::ONE; 512];
    for _ in 0..128 {
        for value in black_box(&mut values) {
            *value = (*value * 0.5 + 0.25) * (*value * -0.125 + 1.5) + 0.125;
        }
    }
}

/// The same for memory: 128 KiB that are read once a tick. They come from as far away as a tick has pushed the engine's
/// own data, so they feel it when other work takes the shared cache, which arithmetic does not.
pub struct MemoryProbe(Vec<u32>);

impl MemoryProbe {
    const WORDS: usize = 32_768;
    const WORDS_IN_LINE: usize = 16;

    pub fn new() -> Self {
        Self(vec![1; Self::WORDS])
    }

    #[inline(never)]
    pub fn read(&self) {
        black_box(black_box(&self.0).iter().step_by(Self::WORDS_IN_LINE).sum::<u32>());
    }
}
