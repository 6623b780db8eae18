//! What the queue does, for one character's entries. The kernel calls it for the lanes where
//! anything happens besides time passing.

use teem_simd::maths::Real;
use teem_table::error::{Error, invalid};
use teem_table::limits;

use super::{Entry, FOREVER, Queuing, stage};
use crate::action::{ActionList, BakedAction, MAIN_TRACK, NO_TRACK, Report};

fn action_of<'a>(list: &'a ActionList, entry: &Entry) -> &'a BakedAction {
    &list.actions[entry.action as usize]
}

fn successor(entries: &[Entry], index: usize) -> Option<usize> {
    entries
        .iter()
        .position(|other| other.stage == stage::CHAINED && other.behind == entries[index].ticket)
}

/// The entry that waits or plays at the front of this one's sequence.
fn head(entries: &[Entry], mut index: usize) -> usize {
    while let Some(earlier) = (0..index).find(|&earlier| successor(entries, earlier) == Some(index))
    {
        index = earlier;
    }
    index
}

/// The time until the sequence that starts at `head` has played out.
fn time_left(list: &ActionList, entries: &[Entry], head: usize) -> f32 {
    let mut total = -entries[head].cursor;
    let mut is_endless = false;
    for index in std::iter::successors(Some(head), |&index| successor(entries, index)) {
        let action = action_of(list, &entries[index]);
        total += action.timing.duration;
        is_endless = action.filler || action.holds;
    }
    if is_endless { FOREVER } else { total }
}

/// Frees an entry and those behind it, as finished.
fn finish(entries: &mut [Entry], index: usize, lateness: f32, report: &mut impl FnMut(Report)) {
    let next = successor(entries, index);
    let Entry { action, ticket, .. } = std::mem::take(&mut entries[index]);
    report(Report::Finished { action, ticket, lateness });
    if let Some(next) = next {
        finish(entries, next, lateness, report);
    }
}

/// Moves the free entries to the end.
fn compact(entries: &mut [Entry]) {
    let mut used = 0;
    for index in 0..entries.len() {
        if entries[index].stage != stage::FREE {
            entries.swap(used, index);
            used += 1;
        }
    }
}

/// Adds an action. The last entry must be free.
pub fn play(
    list: &ActionList,
    entries: &mut [Entry],
    action: u32,
    ticket: u32,
    how: &Queuing,
) -> Result<(), Error> {
    let baked = &list.actions[action as usize];
    let earlier =
        entries.iter().position(|entry| Some(entry.ticket) == how.after.map(|ticket| ticket.0));
    if let Some(other) = earlier.map(|earlier| action_of(list, &entries[earlier]))
        && other.track != baked.track
    {
        return Err(invalid(
            format!("action {:?}", baked.name),
            format!("cannot follow {:?}, which is on another track", other.name),
        ));
    }
    let earlier = earlier.filter(|&earlier| {
        let first = entries[head(entries, earlier)];
        successor(entries, earlier).is_none()
            && (first.stage == stage::WAITING
                || first.fade_out < first.left && first.left < FOREVER)
    });
    let index = entries.partition_point(|entry| entry.stage != stage::FREE);
    entries[index] = Entry {
        stage: if earlier.is_some() { stage::CHAINED } else { stage::WAITING },
        action,
        ticket,
        behind: earlier.map_or(0, |earlier| entries[earlier].ticket),
        promotes: how.promote.unwrap_or(baked.impacting).into(),
        blocks: if baked.track == MAIN_TRACK { u32::MAX } else { baked.track & !NO_TRACK },
        fade_out: baked.fade_out,
        age: -how.delay,
        cursor: -how.delay,
        rate: how.rate.unwrap_or(1.0),
        ..Entry::default()
    };
    let first = head(entries, index);
    entries[first].left = if how.holds { FOREVER } else { time_left(list, entries, first) };
    if let Some(linger) = how.takes_over {
        activate(list, entries, index, linger);
    }
    Ok(())
}

/// Starts an entry. The others on its track fade out, after `linger` seconds.
fn activate(list: &ActionList, entries: &mut [Entry], index: usize, linger: f32) {
    let track = action_of(list, &entries[index]).track & !NO_TRACK;
    for other in entries.iter_mut() {
        if other.stage == stage::ACTIVE && action_of(list, other).track == track {
            other.left = other.left.min(other.fade_out + linger);
        }
    }
    entries[index].stage = stage::ACTIVE;
}

/// Fades out the entries that play this action, and finishes those that have yet to.
pub fn stop(list: &ActionList, entries: &mut [Entry], action: u32, mut report: impl FnMut(Report)) {
    for index in 0..entries.len() {
        let entry = entries[index];
        let first = head(entries, index);
        if entry.action != action {
            continue;
        }
        if entry.stage == stage::ACTIVE {
            entries[index].left = entry.left.min(entry.fade_out);
        } else {
            finish(entries, index, 0.0, &mut report);
            if first != index {
                entries[first].left = entries[first].left.min(time_left(list, entries, first));
            }
        }
    }
    compact(entries);
}

/// The tracks that the matcher is kept off in a step of `dt` seconds.
pub fn blocked_tracks(entries: &[Entry], dt: f32) -> u32 {
    let holding = entries.iter().filter(|entry| {
        entry.stage == stage::ACTIVE && entry.left - dt * entry.rate > entry.fade_out
    });
    holding.fold(0, |tracks, entry| tracks | entry.blocks)
}

/// Plays the entries for `dt` seconds.
pub fn update(list: &ActionList, entries: &mut [Entry], dt: f32, mut report: impl FnMut(Report)) {
    for index in 0..entries.len() {
        if entries[index].stage == stage::WAITING
            && entries[index].age + dt * entries[index].rate >= 0.0
        {
            activate(list, entries, index, 0.0);
        }
    }
    // Backwards, so that an entry that takes over is not played twice.
    for index in (0..entries.len()).rev() {
        let entry = entries[index];
        let from = entries[index].cursor.max(0.0);
        if entry.stage >= stage::WAITING {
            let dt = dt * entry.rate;
            entries[index] = Entry {
                age: (entry.age + dt).at_most(limits::DURATION),
                left: entry.left - dt,
                cursor: entry.cursor + dt,
                ..entry
            };
        }
        if entry.stage == stage::ACTIVE {
            follow(list, entries, index, from, &mut report);
        }
    }
    compact(entries);
}

/// Deals with what an active entry has passed since its cursor was at `from`.
fn follow(
    list: &ActionList,
    entries: &mut [Entry],
    index: usize,
    from: f32,
    report: &mut impl FnMut(Report),
) {
    let mut entry = entries[index];
    let next = successor(entries, index);
    let baked = action_of(list, &entry);
    let Entry { action, ticket, cursor, .. } = entry;
    let duration = baked.timing.duration;
    let loops = baked.filler && next.is_none();
    let to = if loops { cursor } else { cursor.min(duration) };
    baked.pass_cues(duration, [from, to], |cue, ago| {
        report(Report::Cue { action, ticket, cue, lateness: (ago + (cursor - to)) / entry.rate })
    });
    if entry.promotes == 1 && to > from && duration > 0.0 {
        report(Report::Moved(baked.timing.motion.between(from / duration, to / duration), true));
    }
    if let Some(next) = next
        && cursor > duration
    {
        entries[next] = Entry {
            stage: stage::ACTIVE,
            behind: 0,
            age: entry.age,
            left: entry.left,
            cursor: cursor - duration,
            ..entries[next]
        };
        finish(entries, index, cursor - duration, report);
        return follow(list, entries, next, 0.0, report);
    }
    if entry.left < 0.0 {
        return finish(entries, index, -entry.left / entry.rate, report);
    }
    if loops && duration > 0.0 && cursor > duration {
        entry.cursor = libm::fmodf(cursor, duration);
    }
    let cues = baked.cues.iter().map(|phase| phase * duration).filter(|&time| time >= entry.cursor);
    entry.mark = if !loops && cursor > duration {
        // It is held, and nothing more can happen.
        FOREVER
    } else if entry.promotes == 1 {
        // Root motion is reported in every step.
        -1.0
    } else {
        cues.fold(duration, f32::min)
    };
    entries[index] = entry;
}
