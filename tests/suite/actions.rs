//! The action queue.

use std::f32::consts::FRAC_PI_2;

use glam::Vec3;
use teem::{
    Action, Animation, Command, Condition, Event, JointMask, JointPose, Keyframes, Level, Queuing,
    Spawn, Ticket,
};

use crate::assert_close;
use crate::stage::{Stage, as_it_is, assert_near, held, rig};

fn stage_with(actions: impl IntoIterator<Item = Action>) -> Stage {
    let mut settings = as_it_is();
    settings.actions =
        actions.into_iter().chain([Action::new("idle", "zero", Condition::always())]).collect();
    settings
        .animations
        .push(Animation::new("strong arm", "two").mask(JointMask::all().weight("arm", 3.0)));
    Stage::new(
        &rig([held("zero", 0.0, 1.0), held("one", 1.0, 1.0), held("two", 1.0, 2.0)]),
        &settings,
    )
}

fn finished(events: &[Event]) -> Vec<Ticket> {
    events
        .iter()
        .filter_map(|event| {
            if let Event::ActionFinished { ticket, .. } = event { Some(*ticket) } else { None }
        })
        .collect()
}

#[test]
fn fades_lie_inside_the_action_and_weights_are_relative_at_each_joint() {
    let mut stage = stage_with([Action::queued("wave", "strong arm").track(None)]);
    let ticket = stage.animate().play_action("wave").unwrap();
    stage.run(3, 0.05);
    assert_eq!(
        (stage.shifts(), stage.weights()),
        ([0.3333, 0.6, 0.6, 0.3333], vec![("idle", 1.0), ("wave", 0.5)])
    );
    assert!(stage.run(34, 0.05).is_empty());
    assert_eq!(stage.weights()[1], ("wave", 0.5));
    assert_eq!(finished(&stage.run(10, 0.05)), [ticket]);
}

#[test]
fn an_action_displaces_its_track_and_the_matcher_resumes_as_it_starts_to_fade() {
    let mut stage = stage_with([
        Action::queued("sit", "one").filler(),
        Action::queued("bow", "one"),
        Action::queued("nod", "two").track(1),
    ]);
    stage.world.watch_weights(Some(stage.handle)).unwrap();
    let sit = stage.animate().play_action("sit").unwrap();
    stage.run(100, 0.05);
    assert_eq!((stage.weights(), stage.status().action), (vec![("sit", 1.0)], None));

    stage.animate().play_action("nod").unwrap();
    stage.animate().queue_action("bow", Queuing::default().delay(0.5)).unwrap();
    assert_eq!(finished(&stage.run(13, 0.0625)), [sit]);
    assert_eq!(stage.weights(), [("nod", 1.0), ("bow", 1.0)]);
    let sitting: Vec<f32> = stage
        .world
        .weight_history()
        .filter(|sample| sample.ticket == Some(sit))
        .map(|sample| sample.weight)
        .collect();
    assert!(sitting[sitting.len() - 4..].is_sorted_by(|a, b| a > b));
    assert_near(
        (stage.world.time() - stage.world.weight_history().next().unwrap().time) as f32,
        5.0,
        0.0625,
    );

    stage.run(6, 0.0625);
    assert_eq!(stage.status().action, None);
    stage.run(1, 0.0625);
    assert_eq!(stage.status().action, Some("idle"));
}

#[test]
fn a_sequence_cuts_from_one_to_the_next_and_fades_only_at_its_ends() {
    let mut stage = stage_with([
        Action::queued("draw", "one"),
        Action::queued("aim", "two"),
        Action::queued("hold", "one").filler(),
        Action::queued("nod", "one").track(1),
    ]);
    let draw = stage.animate().play_action("draw").unwrap();
    let aim = stage.animate().queue_action("aim", Queuing::default().after(draw)).unwrap();
    let hold = stage.animate().queue_action("hold", Queuing::default().after(aim)).unwrap();
    assert!(
        stage
            .animate()
            .queue_action("nod", Queuing::default().after(hold))
            .unwrap_err()
            .to_string()
            .contains("another track")
    );
    stage.run(7, 0.125);
    assert_eq!(stage.weights(), [("draw", 1.0)]);
    assert!(
        matches!(stage.run(1, 0.25)[..], [Event::ActionFinished { ticket, lateness: 0.125, .. }] if ticket == draw)
    );
    assert_eq!(
        (stage.weights(), stage.world.action_weights(stage.handle).unwrap().next().unwrap().phase),
        (vec![("aim", 1.0)], 0.0625)
    );
    assert_eq!(
        (finished(&stage.run(80, 0.125)), stage.weights()),
        (vec![aim], vec![("hold", 1.0)])
    );

    // Behind a filler that is playing, it is an ordinary play.
    stage.animate().queue_action("aim", Queuing::default().after(hold)).unwrap();
    stage.run(3, 0.05);
    assert_eq!(stage.weights(), [("hold", 0.5), ("aim", 0.5)]);
}

#[test]
fn stop_fades_what_plays_and_ends_what_waits_and_flush_is_silent() {
    let mut stage = stage_with([Action::queued("sit", "one").filler().track(None)]);
    let [playing, waiting] = [0.0, 9.0]
        .map(|delay| stage.animate().queue_action("sit", Queuing::default().delay(delay)).unwrap());
    stage.run(10, 0.1);
    stage.world.apply(stage.handle, Command::StopAction(0)).unwrap();
    assert_eq!(
        [finished(&stage.run(1, 0.1)), finished(&stage.run(3, 0.1))],
        [[waiting], [playing]]
    );

    for _ in 0..32 {
        stage.world.apply(stage.handle, Command::PlayAction(0)).unwrap();
    }
    assert!(stage.animate().play_action("sit").unwrap_err().to_string().contains("at most 32"));
    assert!(stage.world.apply(stage.handle, Command::PlayAction(2)).is_err());
    stage.animate().flush_actions();
    assert_eq!((stage.weights().len(), finished(&stage.run(10, 0.1)).len()), (0, 0));
}

#[test]
fn cues_fire_once_a_loop_whether_queued_or_matched_and_the_most_overdue_first() {
    let cued = |action: Action| {
        action.cue("late", 6.0, &[]).cue("first", 0.0, &[]).cue("early", 5.5, &[7.0])
    };
    let mut stage = stage_with([
        cued(Action::queued("drum", "one").filler().track(None)),
        cued(Action::new("tap", "one", Condition::always())),
    ]);
    let ticket = stage.animate().play_action("drum").unwrap();
    let events = stage.run(8, 0.25);
    let cues = |of: Option<Ticket>| {
        let cue = |event: &Event| match *event {
            Event::Cue { cue, ticket, lateness, .. } if ticket == of => {
                Some((cue, (lateness * 100.0).round()))
            }
            _ => None,
        };
        events.iter().filter_map(cue).collect::<Vec<_>>()
    };
    assert_eq!(cues(Some(ticket)), [(1, 25.0), (2, 20.0), (0, 15.0)].repeat(2));
    assert_eq!(cues(None), [(1, 25.0), (0, 15.0), (2, 20.0)].repeat(2));
    assert_eq!(stage.character.actions()[0].cues[2].values, [7.0]);
}

/// In one second it hops 2 m ahead, ever faster, and turns a quarter to the left. It starts at `from`.
fn hop(name: &str, from: Vec3) -> Keyframes {
    let pose = |along: f32| {
        JointPose::default()
            .translation(from + Vec3::new(0.0, along * (1.0 - along), 2.0 * along * along))
            .angles([FRAC_PI_2 * along, 0.0, 0.0])
    };
    Keyframes::new(name, 10.0).joint("root", (0..=10).map(|frame| pose(frame as f32 / 10.0)))
}

pub fn hopping(action: Action, level: Option<Level>, spawn: Spawn) -> Stage {
    let mut settings = as_it_is();
    settings.actions =
        vec![action, Action::new("idle", "zero", Condition::always()).turn_rate(0.0)];
    settings.animations = vec![
        Animation::new("hop", "whole hop").frames(0, 10),
        Animation::new("partner", "far hop").frames(0, 10).cognate("hop"),
    ];
    Stage::on(
        level,
        &rig([
            hop("whole hop", Vec3::ZERO),
            hop("far hop", Vec3::new(1.0, 0.0, 3.0)),
            held("zero", 0.0, 1.0),
        ]),
        &settings,
        spawn,
    )
}

#[test]
fn root_motion_moves_the_character_along_the_true_curve_but_not_through_a_wall() {
    let action = || Action::queued("hop", "hop").impacting().fades(0.0, 0.0);
    let mut stage = hopping(action(), None, Spawn::at([0.0; 3]).heading(FRAC_PI_2));
    assert_close(stage.character.actions()[0].impact.unwrap(), [0.0, 2.0, FRAC_PI_2], 1e-5);
    stage.animate().play_action("hop").unwrap();
    stage.run(10, 0.05);
    assert_close(stage.position("root"), [0.5, 0.25, 0.0], 1e-4);
    assert_close(stage.skin("root").z_axis.truncate(), Vec3::Z, 1e-4);
    stage.run(20, 0.05);
    assert_close(stage.status().position, [2.0, 0.0, 0.0], 1e-4);
    assert_near(stage.status().heading.cos(), -1.0, 1e-6);

    stage.animate().queue_action("hop", Queuing::default().promote(false)).unwrap();
    stage.run(30, 0.05);
    assert_close(stage.status().position, [2.0, 0.0, 0.0], 1e-4);

    let room =
        Level::from_outline(&[[-1.0, -1.0], [1.0, -1.0], [1.0, 1.0], [-1.0, 1.0]], &[]).unwrap();
    for (level, spawn, furthest) in
        [(Some(room), Spawn::at([0.0; 3]), 0.5..1.0), (None, Spawn::at([0.0; 3]).fed(), 0.0..1e-9)]
    {
        let mut stage = hopping(action(), level, spawn);
        stage.animate().play_action("hop").unwrap();
        stage.run(20, 0.05);
        assert!(furthest.contains(&stage.status().position[2]), "{:?}", stage.status());
    }
}

#[test]
fn a_promoted_gait_moves_evenly_and_a_coordinated_clip_starts_where_its_cognate_does() {
    let mut stage = hopping(Action::queued("hop", "hop").movement(), None, Spawn::at([0.0; 3]));
    let speed = stage.character.actions()[0].natural_speed.unwrap();
    stage.animate().queue_action("hop", Queuing::default().promote(true)).unwrap();
    stage.run(5, 0.05);
    assert_near(Vec3::from(stage.status().position).length(), speed / 4.0, 1e-4);
    assert_near(speed, 2.0, 1e-4);

    let mut stage = hopping(
        Action::queued("meet", "partner").coordinated().fades(0.0, 0.0),
        None,
        Spawn::at([0.0; 3]),
    );
    let [seek, inverse] = stage.character.actions()[0].seek.unwrap();
    assert_close(seek, [-1.0, -3.0, 0.0], 1e-5);
    assert_close(inverse, [1.0, 3.0, 0.0], 1e-5);
    stage.animate().play_action("meet").unwrap();
    stage.run(10, 0.05);
    assert_close(stage.position("root"), [0.0, 0.25, 0.5], 1e-4);
}
