//! Who takes which place, so that nobody crosses another's path on the way there.
//!
//! Members come with `offset` as where they are, in the formation's own metres, and leave in the order of its places.

use std::f32::consts::TAU;

use glam::Vec2;
use teem_navigation::level::geometry::{box_of, side};
use teem_simd::maths::{atan2, wrap_angle};

use super::{Formation, Member};

/// The share of the spacing within which one is in a place's file.
const IN_FILE: f32 = 0.55;
/// The ranks behind a gap from which someone may step up into it.
const RESERVES: usize = 3;
/// Places ahead in the order with which a path is compared, and how many times that is done at most.
const COMPARED: usize = 96;
const PASSES: usize = 8;

/// Why places are dealt.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Occasion {
    /// The members are anywhere.
    Forming,
    /// They are in order and in their old places, among which there are gaps.
    Closing,
}

/// Lays out `places` for the members, and puts each at the index of its own.
pub(super) fn assign(
    plan: &Formation,
    members: &mut [Member],
    places: &mut Vec<Vec2>,
    occasion: Occasion,
) {
    if plan.is_circle() {
        return assign_round(plan, members, places);
    }
    plan.lay_out(members.len(), places);
    if occasion == Occasion::Forming {
        members.sort_unstable_by(|a, b| {
            a.offset.y.total_cmp(&b.offset.y).then(a.handle.cmp(&b.handle))
        });
    }
    let mut first = 0;
    while first < places.len() {
        let size = plan.rank_size(places[first..].iter().map(|place| place.y));
        let rank = &places[first..first + size];
        if occasion == Occasion::Closing {
            step_up(plan.spacing, rank, &mut members[first..]);
        }
        members[first..first + size].sort_unstable_by(|a, b| {
            a.offset.x.total_cmp(&b.offset.x).then(a.handle.cmp(&b.handle))
        });
        first += size;
    }
    uncross(members, places);
}

/// Brings those who are to fill a rank's gaps to the start of `members`, after those who are in it already.
fn step_up(spacing: f32, rank: &[Vec2], members: &mut [Member]) {
    let back = rank.iter().fold(0.0_f32, |back, place| back.max(place.y)) + 0.01 * spacing;
    let present =
        members.iter().take(rank.len()).take_while(|member| member.offset.y <= back).count();
    let mut chosen = present;
    // First the one behind in the same file, and where there is none, whoever is nearest.
    for reach in [IN_FILE * spacing, f32::MAX] {
        for (index, place) in rank.iter().enumerate() {
            let (taken, reserves) = members.split_at_mut(chosen);
            let next = taken[..present]
                .partition_point(|member| member.offset.x < place.x - 0.5 * spacing);
            let is_filled = taken[..present]
                .get(next)
                .is_some_and(|member| member.offset.x < place.x + 0.5 * spacing)
                || taken[present..].iter().any(|member| member.mark == index as u32);
            if chosen == rank.len() || is_filled {
                continue;
            }
            let cost = |member: &Member| 2.0 * (member.offset.x - place.x).abs() + member.offset.y;
            let near = reserves.iter().enumerate().take(RESERVES * (rank.len() + 1));
            let able = near.filter(|(_, member)| (member.offset.x - place.x).abs() < reach);
            if let Some((best, _)) = able.min_by(|a, b| cost(a.1).total_cmp(&cost(b.1))) {
                reserves[..=best].rotate_right(1);
                reserves[0].mark = index as u32;
                chosen += 1;
            }
        }
    }
}

/// Has any two whose paths cross change places. That always shortens the two together, so it comes to an end.
fn uncross(members: &mut [Member], places: &[Vec2]) {
    let parts = |line: [Vec2; 2], [from, to]: [Vec2; 2]| side(line, from) * side(line, to) < -1e-6;
    for _ in 0..PASSES {
        let mut has_changed = false;
        for first in 0..members.len() {
            if members[first].offset == places[first] {
                continue;
            }
            for second in first + 1..members.len().min(first + COMPARED) {
                let [own, other] =
                    [first, second].map(|index| [members[index].offset, places[index]]);
                if parts(own, other) && parts(other, own) {
                    members.swap(first, second);
                    has_changed = true;
                }
            }
        }
        if !has_changed {
            break;
        }
    }
}

/// The same for a circle, round which everyone keeps their order.
fn assign_round(plan: &Formation, members: &mut [Member], places: &mut Vec<Vec2>) {
    let count = members.len();
    let [least, most] = box_of(members.iter().map(|member| member.offset));
    let centre = least.midpoint(most);
    let angle = |member: &Member| atan2(member.offset.x - centre.x, centre.y - member.offset.y);
    members.sort_unstable_by(|a, b| angle(a).total_cmp(&angle(b)).then(a.handle.cmp(&b.handle)));
    let even = |index: usize| TAU * index as f32 / count as f32;
    let first = members.first().map_or(0.0, angle);
    let misses = members
        .iter()
        .enumerate()
        .map(|(index, member)| wrap_angle(angle(member) - first - even(index)));
    let start = first + misses.sum::<f32>() / count as f32;
    for (index, member) in members.iter_mut().enumerate() {
        member.offset = plan.on_circle(count, start + even(index));
    }
    plan.order(members, |member| member.offset);
    places.clear();
    places.extend(members.iter().map(|member| member.offset));
}
