//! Playing actions and clips on one character, and aiming it.

use std::ffi::c_char;

use teem::animation::{Playback, Queuing, Target, Ticket};

use crate::arguments::{input, output, text};
use crate::error::TeemResult;
use crate::geometry::{TeemHandle, TeemVec3};
use crate::world::TeemWorld;

/// Plays an action after `delay` seconds. With the ticket of an earlier one as `after`, and not 0, it follows on from that. Its own
/// ticket comes back in `TEEM_EVENT_KIND_ACTION_FINISHED`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn teem_play_action(
    world: TeemWorld,
    character: TeemHandle,
    name: *const c_char,
    delay: f32,
    after: u64,
    ticket: *mut u64,
) -> TeemResult {
    world.edit(|world| {
        let ticket = output(ticket, "ticket")?;
        let mut how = Queuing::default().delay(delay);
        if after != 0 {
            how = how.after(Ticket::from_bits(after));
        }
        let queued = world.animate(character.into())?.queue_action(text(name, "name")?, how)?;
        ticket.write(queued.to_bits());
        Ok(())
    })
}

/// Fades out each playing of an action that was asked for.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn teem_stop_action(
    world: TeemWorld,
    character: TeemHandle,
    name: *const c_char,
) -> TeemResult {
    world.edit(|world| Ok(world.animate(character.into())?.stop_action(text(name, "name")?)?))
}

/// Plays any clip of a character's model in place of its actions, at `rate` times its own speed. Unless it `loops`, it holds its last frame.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn teem_play_clip(
    world: TeemWorld,
    character: TeemHandle,
    name: *const c_char,
    rate: f32,
    loops: bool,
) -> TeemResult {
    world.edit(|world| {
        let playback = if loops { Playback::looped() } else { Playback::once() };
        Ok(world.animate(character.into())?.play(text(name, "name")?, playback.rate(rate))?)
    })
}

/// Forgets a clip that was played.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn teem_remove_clip(
    world: TeemWorld,
    character: TeemHandle,
    name: *const c_char,
) -> TeemResult {
    world.edit(|world| Ok(world.animate(character.into())?.remove(text(name, "name")?)?))
}

/// Has one of a character's trackers turn towards a point. With null it lets go. Either takes 0.3 s.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn teem_aim(
    world: TeemWorld,
    character: TeemHandle,
    tracker: *const c_char,
    point: *const TeemVec3,
) -> TeemResult {
    world.edit(|world| {
        let target =
            if point.is_null() { None } else { Some(Target::point(*input(point, "point")?)) };
        Ok(world.animate(character.into())?.aim(text(tracker, "tracker")?, target)?)
    })
}
