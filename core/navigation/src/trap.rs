//! Traps as people write them.

use glam::Vec3;
use serde::{Deserialize, Serialize};
use teem_simd::maths::Real;
use teem_table::axes::{Axes, Pose};
use teem_table::error::{Error, check_range};
use teem_table::placement::Frame;
use teem_table::{Handle, Placement, limits};

/// A [`Trap`] that a world knows, from `World::add_trap`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct TrapId(#[doc(hidden)] pub u64);

teem_table::id_bits!(TrapId(u64));

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
enum Form {
    /// Its surface is inside it.
    Reach(f32),
    Sphere(f32),
    Ellipsoid([f32; 3]),
}

/// Whom a trap watches.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Subject {
    /// Those in any of these groups, or with all bits set everyone.
    Groups(u32),
    /// One character.
    One(Handle),
    /// The world's viewer.
    Viewer,
}

/// A volume that reports who enters and leaves it. It tests the positions of feet, once a step. By default it
/// watches everyone but its owner.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Trap {
    form: Form,
    placement: Placement,
    #[doc(hidden)]
    pub owner: Option<Handle>,
    #[doc(hidden)]
    pub subject: Subject,
    #[doc(hidden)]
    pub tag: u32,
}

/// A trap where it is now.
#[derive(Clone, Copy)]
pub struct Volume {
    /// Metres.
    pub centre: Vec3,
    /// Nothing further off is inside.
    pub reach: f32,
    /// The greatest square of a distance that is inside.
    pub limit: f32,
    /// For an ellipsoid, what turns an offset into one within the unit sphere.
    rows: Option<[[f32; 3]; 3]>,
}

impl Volume {
    /// Everything within `radius` of `centre`.
    pub fn ball(centre: Vec3, radius: f32) -> Self {
        Self { centre, reach: radius, limit: radius * radius, rows: None }
    }

    /// What to hold against the limit.
    #[inline(always)]
    pub fn measure<R: Real>(&self, [x, y, z]: [R; 3]) -> R {
        let x = x - self.centre.x;
        let y = y - self.centre.y;
        let z = z - self.centre.z;
        let Some(rows) = &self.rows else { return x * x + y * y + z * z };
        let mut sum = x.constant(0.0);
        for row in rows {
            let along = x * row[0] + y * row[1] + z * row[2];
            sum = sum + along * along;
        }
        sum
    }

    /// Whether a point is inside.
    pub fn contains(&self, position: [f32; 3]) -> bool {
        self.measure(position) <= self.limit
    }
}

impl Trap {
    fn new(form: Form, placement: Placement) -> Self {
        Self { form, placement, owner: None, subject: Subject::Groups(u32::MAX), tag: 0 }
    }

    /// Everything that is at most `radius` metres from a character, 0 to 1,000,000.
    pub fn around(owner: Handle, radius: f32) -> Self {
        Self::new(Form::Reach(radius), Placement::default()).on(owner)
    }

    /// Everything that is less than `radius` metres from a point, 0 to 1,000,000.
    pub fn sphere(centre: impl Into<[f32; 3]>, radius: f32) -> Self {
        Self::new(Form::Sphere(radius), Placement::at(centre))
    }

    /// The inside of an ellipsoid with these radii along its own axes, each from 0.001 to 20,000 metres.
    pub fn ellipsoid(placement: Placement, radii: [f32; 3]) -> Self {
        Self::new(Form::Ellipsoid(radii), placement)
    }

    /// Places it in a character's frame, so that it moves and turns with it, and goes when that does.
    pub fn on(self, owner: Handle) -> Self {
        Self { owner: Some(owner), ..self }
    }

    /// Watches only those in any of these groups.
    pub fn watch_groups(self, groups: u32) -> Self {
        Self { subject: Subject::Groups(groups), ..self }
    }

    /// Watches only this character.
    pub fn watch(self, character: Handle) -> Self {
        Self { subject: Subject::One(character), ..self }
    }

    /// Watches only the point given to `World::set_viewer`.
    pub fn watch_viewer(self) -> Self {
        Self { subject: Subject::Viewer, ..self }
    }

    /// A number for its events, and for `Input::InTrap`. Traps may share one. Default 0.
    pub fn tag(self, tag: u32) -> Self {
        Self { tag, ..self }
    }

    #[doc(hidden)]
    pub fn check(&self) -> Result<(), Error> {
        self.placement.check("the trap's place")?;
        match self.form {
            Form::Reach(radius) | Form::Sphere(radius) => {
                check_range("the radius", radius, 0.0, 1e6)
            }
            Form::Ellipsoid(radii) => radii
                .into_iter()
                .try_for_each(|radius| check_range("a radius", radius, 0.001, limits::EXTENT)),
        }
    }

    /// Where it is, when its owner has this pose.
    #[inline]
    #[doc(hidden)]
    pub fn volume(&self, owner: Option<Pose<f32>>) -> Volume {
        let turn = |vector: [f32; 3]| match owner {
            Some(owner) if vector != [0.0; 3] => Axes::of(owner.angles).turn(vector).into(),
            _ => Vec3::from(vector),
        };
        let centre = Vec3::from(owner.unwrap_or_default().position) + turn(self.placement.position);
        match self.form {
            Form::Reach(radius) => Volume::ball(centre, radius),
            Form::Sphere(radius) => {
                Volume { limit: (radius * radius).next_down(), ..Volume::ball(centre, radius) }
            }
            Form::Ellipsoid(radii) => {
                let axes = glam::DMat3::from_quat(Frame::from(self.placement).rotation);
                let rows = [0, 1, 2]
                    .map(|axis| (turn(axes.col(axis).as_vec3().into()) / radii[axis]).into());
                Volume {
                    centre,
                    reach: Vec3::from(radii).max_element(),
                    limit: 1_f32.next_down(),
                    rows: Some(rows),
                }
            }
        }
    }
}
