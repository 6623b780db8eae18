//! Carries passengers into the world, eight at a time.

use teem_simd::{Floats, LANES, Level, Simd, SimdBase, dispatch, transpose};
use teem_table::axes::Pose;
use teem_table::body::Body;

/// One passenger, as two records of eight floats.
#[derive(Clone, Copy, Debug, Default, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Ride {
    /// In the vehicle's frame before, and in the world's after.
    pub position: [f32; 3],
    /// Likewise.
    pub angles: [f32; 3],
    /// Likewise. The vehicle's own is not added, so that a passenger who stands does not walk.
    pub velocity: [f32; 3],
    /// Its position and angles.
    pub vehicle: [[f32; 3]; 2],
    spare: f32,
}

impl Ride {
    /// One who is at `local` in the frame of `vehicle`.
    #[inline]
    pub fn new(local: Pose<f32>, velocity: [f32; 3], vehicle: Pose<f32>) -> Self {
        let Pose { position, angles } = local;
        let vehicle = [vehicle.position, vehicle.angles];
        Self { position, angles, velocity, vehicle, spare: 0.0 }
    }

    /// Gives a body the result.
    #[inline(always)]
    pub fn apply(&self, body: &mut Body) {
        Pose { position: self.position, angles: self.angles }.apply(body);
        body.velocity = self.velocity;
    }

    /// What the kernel does, for one.
    #[inline]
    pub fn carry(&mut self) {
        let [position, angles] = self.vehicle;
        let local = Pose { position: self.position, angles: self.angles };
        let (carried, velocity) = Pose { position, angles }.carry(&local, self.velocity);
        self.position = carried.position;
        self.angles = carried.angles;
        self.velocity = velocity;
    }
}

/// Carries them all.
pub fn carry(level: Level, rides: &mut [Ride]) {
    let (blocks, rest) = rides.as_chunks_mut::<LANES>();
    dispatch!(level, simd => for block in blocks {
        carry_block(simd, bytemuck::cast_mut(block));
    });
    rest.iter_mut().for_each(Ride::carry);
}

#[inline(always)]
fn carry_block<S: Simd>(simd: S, block: &mut [[[f32; 8]; 2]; LANES]) {
    let mut halves = [[Floats::splat(simd, 0.0); LANES]; 2];
    for lane in 0..LANES {
        for half in 0..2 {
            halves[half][lane] = Floats::load_array_ref(simd, &block[lane][half]);
        }
    }
    let [x, y, z, yaw, pitch, roll, across, up] = transpose(simd, halves[0]);
    let [ahead, at_x, at_y, at_z, heading, climb, bank, _] = transpose(simd, halves[1]);
    let vehicle = Pose { position: [at_x, at_y, at_z], angles: [heading, climb, bank] };
    let (Pose { position: [x, y, z], angles: [yaw, pitch, roll] }, [across, up, ahead]) = vehicle
        .carry(&Pose { position: [x, y, z], angles: [yaw, pitch, roll] }, [across, up, ahead]);
    let rows = transpose(simd, [x, y, z, yaw, pitch, roll, across, up]);
    for lane in 0..LANES {
        rows[lane].store_array(&mut block[lane][0]);
        block[lane][1][0] = ahead[lane];
    }
}
