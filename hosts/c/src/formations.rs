//! Characters who move as one body.

use bytemuck::Contiguous;
use teem::groups::{Formation, FormationId, March};

use crate::arguments::{
    self, Definition, array, array_mut, choice, input, output, size, write_defaults,
};
use crate::error::{Outcome, TeemResult, guard};
use crate::geometry::{TeemHandle, TeemVec2, TeemVec3, handles};
use crate::goals::TeemGoal;
use crate::registry::world_id;
use crate::world::TeemWorld;

/// A formation of one world.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct TeemFormation {
    /// Opaque. 0 is null.
    pub bits: u64,
}
world_id!(TeemFormation, FormationId, "formation");

/// The shape of a formation. A rank is those who are abreast.
#[derive(Clone, Copy, Contiguous)]
#[repr(u32)]
pub enum TeemShape {
    /// A block that starts about as deep as it is wide.
    Square = 0,
    /// Ranks of `columns`, one behind another.
    Block = 1,
    /// One rank.
    Line = 2,
    /// One at the point, and one more in each rank behind.
    Wedge = 3,
    /// A ring, which faces outwards when it stands.
    Circle = 4,
    /// Your own `places`.
    Places = 5,
}

/// The shape that a formation keeps.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct TeemFormationDefinition {
    /// Set by the defaults.
    pub size: u32,
    /// A `TeemShape`. Default `TEEM_SHAPE_SQUARE`.
    pub shape: u32,
    /// How many are abreast in a block, at least 1. Default 2.
    pub columns: u32,
    /// Metres between neighbours, 0.05 to 100. Default 1.
    pub spacing: f32,
    /// Metres to the left, as x, and ahead.
    pub places: *const TeemVec2,
    /// How many there are.
    pub place_count: usize,
}

impl Definition for TeemFormationDefinition {
    fn defaults() -> Self {
        Self {
            size: size::<Self>(),
            shape: TeemShape::Square as u32,
            columns: 2,
            spacing: 1.0,
            places: std::ptr::null(),
            place_count: 0,
        }
    }
}

unsafe fn shape_of(definition: *const TeemFormationDefinition) -> Outcome<Formation> {
    let definition = arguments::definition(definition, "definition")?;
    let shape = match choice(definition.shape, "shape")? {
        TeemShape::Square => Formation::square(),
        TeemShape::Block => Formation::block(definition.columns as usize),
        TeemShape::Line => Formation::line(),
        TeemShape::Wedge => Formation::wedge(),
        TeemShape::Circle => Formation::circle(),
        TeemShape::Places => Formation::places(
            array(definition.places, definition.place_count, "places")?.iter().copied(),
        ),
    };
    Ok(shape.spacing(definition.spacing))
}

/// Fills in the defaults. `size` is that of the struct.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn teem_formation_defaults(
    definition: *mut TeemFormationDefinition,
    size: usize,
) -> TeemResult {
    write_defaults(definition, size)
}

/// Writes where `count` members stand round a centre, from the front: places to spawn them at.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn teem_formation_positions(
    definition: *const TeemFormationDefinition,
    centre: TeemVec3,
    heading: f32,
    positions: *mut TeemVec3,
    count: usize,
) -> TeemResult {
    guard(|| {
        let positions = array_mut(positions, count, "positions")?;
        let found = shape_of(definition)?.positions(count, centre, heading)?;
        positions.copy_from_slice(bytemuck::cast_slice(&found));
        Ok(())
    })
}

/// Has up to 10,000 characters form up round their middle. Each leaves any formation that it was in.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn teem_formation_add(
    world: TeemWorld,
    definition: *const TeemFormationDefinition,
    members: *const TeemHandle,
    member_count: usize,
    formation: *mut TeemFormation,
) -> TeemResult {
    world.edit(|world| {
        let formation = output(formation, "formation")?;
        let members = handles(members, member_count, "members")?;
        formation.write(world.add_formation(&shape_of(definition)?, members)?.into());
        Ok(())
    })
}

/// Adds members to a formation, which forms anew.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn teem_formation_join(
    world: TeemWorld,
    formation: TeemFormation,
    members: *const TeemHandle,
    member_count: usize,
) -> TeemResult {
    world.edit(|world| {
        Ok(world.join_formation(formation.own()?, handles(members, member_count, "members")?)?)
    })
}

/// Has a formation take up another shape, and go on with its order.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn teem_formation_reshape(
    world: TeemWorld,
    formation: TeemFormation,
    definition: *const TeemFormationDefinition,
) -> TeemResult {
    world.edit(|world| Ok(world.set_formation(formation.own()?, &shape_of(definition)?)?))
}

/// An order to a formation. All zeros means to halt.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct TeemMarch {
    /// Any goal but a slot.
    pub goal: TeemGoal,
    /// With `has_facing`, the way that it faces once it stands, in radians from +Z towards +X.
    pub facing: f32,
    /// Without it, it faces the way that it came.
    pub has_facing: bool,
    /// Whether it keeps that facing, or else its present one, on the way too.
    pub holds_facing: bool,
}

/// Gives a formation a new order.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn teem_formation_order(
    world: TeemWorld,
    formation: TeemFormation,
    march: *const TeemMarch,
) -> TeemResult {
    world.edit(|world| {
        let march = input(march, "march")?;
        let mut order = March::to(march.goal.own()?);
        if march.has_facing {
            order = order.facing(march.facing);
        }
        if march.holds_facing {
            order = order.holding_facing();
        }
        Ok(world.order_formation(formation.own()?, order)?)
    })
}

/// A formation as it was at the last step.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct TeemFormationInfo {
    /// Its middle.
    pub centre: TeemVec3,
    /// The way that its front faces, in radians from +Z towards +X.
    pub heading: f32,
    /// How many members it has.
    pub count: u32,
    /// The share of all that it has had whom it has lost.
    pub losses: f32,
    /// Whether any rank has not room for its own shape.
    pub is_narrowed: bool,
    /// Whether it is at its goal, and formed.
    pub has_arrived: bool,
}

/// Tells of a formation.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn teem_formation_info(
    world: TeemWorld,
    formation: TeemFormation,
    info: *mut TeemFormationInfo,
) -> TeemResult {
    world.query(|world| {
        let status = world.formation(formation.own()?)?;
        output(info, "info")?.write(TeemFormationInfo {
            centre: status.centre.into(),
            heading: status.heading,
            count: status.count as u32,
            losses: status.losses,
            is_narrowed: status.is_narrowed,
            has_arrived: status.has_arrived,
        });
        Ok(())
    })
}

/// Breaks a formation up. Its members then stand.
#[unsafe(no_mangle)]
pub extern "C" fn teem_formation_remove(world: TeemWorld, formation: TeemFormation) -> TeemResult {
    world.edit(|world| Ok(world.remove_formation(formation.own()?)?))
}
