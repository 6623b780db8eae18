//! Actions of a character's own.

use std::ffi::c_char;

use teem::animation::{Action, Condition};

use crate::arguments::{Definition, convert_array, size, text, with_flags, write_defaults};
use crate::columns::TEEM_NONE;
use crate::error::{Outcome, TeemResult};

/// A mark in an action's clip, which `TEEM_EVENT_KIND_CUE` reports.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct TeemCue {
    /// What it is called.
    pub name: *const c_char,
    /// The frame that it is at, from 0.
    pub frame: f32,
}

/// A clip, and when and how it plays. In each step a character takes the first of its matched actions whose conditions hold.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct TeemActionDefinition {
    /// Set by the defaults.
    pub size: u32,
    /// One that is played displaces the others on its track. Default 0, which also overrides what is matched. `TEEM_NONE` displaces nothing.
    pub track: u32,
    /// What it is called.
    pub name: *const c_char,
    /// The name of its clip, or its index as text.
    pub clip: *const c_char,
    /// Its marks.
    pub cues: *const TeemCue,
    /// How many there are.
    pub cue_count: usize,
    /// The least speed that it is matched at, in metres a second. Default 0.
    pub min_speed: f32,
    /// The greatest. Default: infinity.
    pub max_speed: f32,
    /// Capability bits, of the lowest 24, that must all be set for it to be matched. Default 0.
    pub with_capabilities: u32,
    /// Those that must all be clear. Default 0.
    pub without_capabilities: u32,
    /// Seconds. Default 0.3.
    pub fade_in: f32,
    /// Seconds. Default 0.3.
    pub fade_out: f32,
    /// Whether it plays by itself while those conditions hold. Default false: it plays only when it is asked for.
    pub is_matched: bool,
    /// Whether it plays in place, as fast as keeps the feet from sliding. Default false.
    pub is_gait: bool,
    /// Whether it loops when it is asked for, until it is stopped. Default false.
    pub loops: bool,
    /// Whether it stays on its last frame. Default false.
    pub holds: bool,
    /// Whether the travel of its clip moves the character. Default false.
    pub has_root_motion: bool,
    /// Whether each character starts at its own point in the clip. Default false.
    pub starts_at_random: bool,
}

impl Definition for TeemActionDefinition {
    fn defaults() -> Self {
        Self {
            size: size::<Self>(),
            track: 0,
            name: std::ptr::null(),
            clip: std::ptr::null(),
            cues: std::ptr::null(),
            cue_count: 0,
            min_speed: 0.0,
            max_speed: f32::INFINITY,
            with_capabilities: 0,
            without_capabilities: 0,
            fade_in: 0.3,
            fade_out: 0.3,
            is_matched: false,
            is_gait: false,
            loops: false,
            holds: false,
            has_root_motion: false,
            starts_at_random: false,
        }
    }
}

impl TeemActionDefinition {
    pub(crate) unsafe fn own(&self) -> Outcome<Action> {
        let name = text(self.name, "name")?;
        let clip = text(self.clip, "clip")?;
        let trigger = Condition::always()
            .speed(self.min_speed..=self.max_speed)
            .with(self.with_capabilities)
            .without(self.without_capabilities);
        let action = if self.is_matched {
            Action::new(name, clip, trigger)
        } else {
            Action::queued(name, clip)
        };
        let mut action = action
            .fades(self.fade_in, self.fade_out)
            .track((self.track != TEEM_NONE).then_some(self.track));
        let read = |cue: &TeemCue| Ok((text(cue.name, "name")?, cue.frame));
        for (name, frame) in convert_array(self.cues, self.cue_count, "cues", read)? {
            action = action.cue(name, frame, &[]);
        }
        Ok(with_flags(
            action,
            &[
                (self.is_gait, Action::movement),
                (self.loops, Action::filler),
                (self.holds, Action::hold),
                (self.has_root_motion, Action::impacting),
                (self.starts_at_random, Action::random_start),
            ],
        ))
    }
}

/// Fills in the defaults. `size` is that of the struct.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn teem_action_defaults(
    definition: *mut TeemActionDefinition,
    size: usize,
) -> TeemResult {
    write_defaults(definition, size)
}
