//! Animation's part of a snapshot.

use teem_animation::action::{Manner, Matcher, flag};
use teem_animation::control::{self, Control};
use teem_animation::pose::Style;
use teem_animation::queue::{Entry, stage};
use teem_animation::tracker::{Aim, form};
use teem_animation::{Character, character};
use teem_table::error::{Error, require};
use teem_table::limits;

use super::AnimationColumns;
use crate::snapshot::Restoring;
use crate::snapshot::plausible::are_moderate;

impl AnimationColumns {
    /// Makes restored rows suit this world.
    pub fn fit(
        &mut self,
        character: &Character,
        styles: &[(usize, Style)],
        restoring: &Restoring,
    ) -> Result<(), Error> {
        self.matchers.fit("matcher", |matcher| {
            let is_sound = is_plausible_matcher(matcher);
            let mut playing = matcher.fading.iter_mut().chain([&mut matcher.current]);
            is_sound && playing.all(|playing| restoring.actions.apply(&mut playing.action))
        })?;
        if let Some(manners) = &mut self.manners {
            manners.fit("manner", |manner| {
                restoring.actions.apply(&mut manner.choice) && is_plausible_manner(manner)
            })?;
            self.has_loose |= manners.iter().any(|manner| manner.flags & flag::LOOSE != 0);
        }
        self.queue.fit("queue", |entries| {
            entries.iter_mut().all(|entry| restoring.actions.apply(&mut entry.action))
                && is_plausible_queue(entries)
        })?;
        require(self.queue.depth() == 0 || self.manners.is_some(), "queue")?;
        self.controls.fit("control", |controls| {
            controls.iter_mut().all(|control| restoring.animations.apply(&mut control.animation))
                && is_plausible_controls(controls)
        })?;

        let data = character::data(character);
        self.aims.fit("aim", |aims| aims.iter().all(is_plausible_aim))?;
        require(self.aims.depth() <= data.trackers.len(), "aims")?;
        if self.aims.depth() > 0 {
            self.aims.deepen(data.trackers.len());
        }
        let parts = data.rig.joint_count() + data.rig.slider_count();
        for (row, style) in styles {
            require(*row < self.matchers.rows() && is_plausible_style(style, parts), "styles")?;
            self.style_mut(character, *row).clone_from(style);
        }
        Ok(())
    }
}

fn is_plausible_matcher(matcher: &Matcher) -> bool {
    let mut playing = matcher.fading.iter().chain([&matcher.current]);
    playing
        .all(|playing| (0.0..=1.0).contains(&playing.phase) && are_moderate(&[&[playing.weight]]))
        && are_moderate(&[&[matcher.yaw]])
}

fn is_plausible_manner(manner: &Manner) -> bool {
    let Manner { move_scale, action_scale, speed_factor, twist, tilt, place, nudge, .. } = *manner;
    [move_scale, action_scale].iter().all(|scale| (0.0..=1000.0).contains(scale))
        && (0.0..1.0).contains(&manner.taste)
        && manner.velocity.iter().all(|part| part.abs() <= limits::SPEED)
        && are_moderate(&[&[speed_factor, twist], &tilt, &place, &nudge])
}

/// One character's queue.
fn is_plausible_queue(entries: &[Entry]) -> bool {
    let is_sound = |(index, entry): (usize, &Entry)| {
        // A sequence that led back to itself would never end.
        let may_loop = entry.stage == stage::CHAINED
            && entries[index..].iter().any(|later| later.ticket == entry.behind);
        !may_loop
            && entry.stage <= stage::ACTIVE
            && (entry.stage == stage::FREE) == (entry.action == 0)
            && (1e-3..=1e3).contains(&entry.rate)
            && are_moderate(&[&[entry.age, entry.cursor]])
    };
    entries.is_sorted_by_key(|entry| entry.stage == stage::FREE)
        && entries.iter().enumerate().all(is_sound)
}

/// One character's played clips.
fn is_plausible_controls(controls: &[Control]) -> bool {
    let is_sound = |control: &Control| {
        let Control { animation, first, length, position, rate, frame_rate, weight, .. } = *control;
        (animation != 0 || *control == Control::default())
            && control.mode <= control::mode::PING_PONG
            && length >= 1.0
            && are_moderate(&[&[first, length, position, rate, frame_rate, weight]])
    };
    controls.is_sorted_by_key(|control| control.animation == 0) && controls.iter().all(is_sound)
}

fn is_plausible_aim(aim: &Aim) -> bool {
    let reads_angles = aim.subject != [0; 2] && aim.given[0] != form::POINT;
    (!reads_angles || aim.detail.iter().all(|angle| (0.0..=2.0).contains(angle)))
        && are_moderate(&[&aim.detail, &aim.given, &aim.state, &aim.vector])
}

/// For a character that has this many joints and sliders.
fn is_plausible_style(Style { blending, overrides, root, .. }: &Style, parts: usize) -> bool {
    let mut matrices = overrides.iter().map(|entry| &entry.rows).chain(root);
    blending.check().is_ok()
        && overrides.is_sorted_by(|a, b| a.part < b.part)
        && overrides.last().is_none_or(|last| last.part < parts)
        && matrices.all(|rows| rows.as_flattened().iter().all(|number| number.is_finite()))
}
