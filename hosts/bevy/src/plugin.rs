//! What runs, and when.

use bevy::ecs::intern::Interned;
use bevy::ecs::schedule::{ScheduleConfigs, ScheduleLabel};
use bevy::ecs::system::ScheduleSystem;
use bevy::prelude::*;
use teem::world::WorldSettings;

use crate::{assets, attachment, crowd, draw, kind, level, member};

/// Steps a [`Crowd`](crate::Crowd), and draws it if the app has Bevy's renderer. Add it after `DefaultPlugins`, or on a server after
/// `MinimalPlugins`, `AssetPlugin` and `TransformPlugin`.
pub struct TeemPlugin {
    schedule: Interned<dyn ScheduleLabel>,
    settings: WorldSettings,
}

impl Default for TeemPlugin {
    /// One that steps in `FixedPostUpdate`.
    fn default() -> Self {
        Self::new(FixedPostUpdate)
    }
}

impl TeemPlugin {
    /// One that steps in a schedule of your choice, by that schedule's `Time`. In a fixed one, frames fall between its ticks.
    pub fn new(schedule: impl ScheduleLabel) -> Self {
        Self { schedule: schedule.intern(), settings: WorldSettings::default() }
    }

    /// Sets the crowd's seed, its movement and the like. With `threads` at its default of 0, it works on Bevy's own threads.
    pub fn with_settings(self, settings: WorldSettings) -> Self {
        Self { settings, ..self }
    }
}

/// The plug-in's systems, to order your own by.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TeemSystems {
    /// In the plug-in's schedule: gives the crowd its new kinds and members, its foci, and the velocities of those who are driven.
    Prepare,
    /// Next: steps the crowd, and writes its [events](crate::CrowdEvent).
    Step,
    /// In `PostUpdate`, before transforms are propagated: adds and removes any more members, and moves the entities of members and of attachments.
    Follow,
    /// In `PostUpdate`, after that propagation: makes the level.
    Level,
    /// Also after it: poses the crowd for the camera, and lists who is drawn.
    Draw,
}

/// Adds and removes kinds and members.
fn come_and_go() -> ScheduleConfigs<ScheduleSystem> {
    let come = (kind::add, kind::spawn, member::link).chain().run_if(level::is_ready);
    (member::unlink, kind::remove, come).chain()
}

impl Plugin for TeemPlugin {
    fn build(&self, app: &mut App) {
        let is_fixed = [
            FixedFirst.intern(),
            FixedPreUpdate.intern(),
            FixedUpdate.intern(),
            FixedPostUpdate.intern(),
            FixedLast.intern(),
        ]
        .contains(&self.schedule);
        let crowd = crowd::Crowd::new(&self.settings, is_fixed)
            .unwrap_or_else(|error| panic!("TeemPlugin's settings: {error}"));
        app.insert_resource(crowd)
            .add_plugins(assets::plugin)
            .add_message::<crowd::CrowdEvent>()
            .add_message::<crowd::CrowdError>()
            .add_message::<kind::CrowdSpawned>()
            .add_message::<level::CrowdLevelMade>()
            .init_resource::<member::Links>()
            .init_resource::<kind::Kinds>()
            .init_resource::<level::LevelState>()
            .init_resource::<draw::CrowdDetail>()
            .configure_sets(self.schedule, (TeemSystems::Prepare, TeemSystems::Step).chain())
            .configure_sets(
                PostUpdate,
                (
                    TeemSystems::Follow
                        .after(TeemSystems::Step)
                        .before(TransformSystems::Propagate),
                    (TeemSystems::Level, TeemSystems::Draw)
                        .chain()
                        .after(TransformSystems::Propagate),
                ),
            )
            .add_systems(
                self.schedule,
                (
                    (come_and_go(), member::drive, crowd::set_foci)
                        .chain()
                        .in_set(TeemSystems::Prepare),
                    crowd::step.in_set(TeemSystems::Step),
                ),
            )
            .add_systems(
                PostUpdate,
                (
                    // Again here, as a fixed schedule does not run while the clock is paused.
                    (come_and_go(), member::follow, attachment::follow)
                        .chain()
                        .in_set(TeemSystems::Follow),
                    level::update.in_set(TeemSystems::Level),
                    kind::notice_reloads.after(bevy::asset::AssetEventSystems),
                ),
            );
        draw::build(app);
    }
}
