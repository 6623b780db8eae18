//! A formation that has not room to march as one body. Each rank follows the trail by itself: it moves over, closes in, or folds
//! into several rows, and waits for the one before. Everyone keeps their rank and their place in it.

use glam::{Vec2, Vec3};
use teem_navigation::level::Mesh;
use teem_navigation::level::geometry::box_of;
use teem_simd::maths::{sin_cos, wrap_angle};

use super::assign::Occasion;
use super::march::{ALIGNED, STRAIN, WALL_ROOM, share_in_turn, turn_rate};
use super::trail::Trail;
use super::{FormationState, Member, Rank};
use crate::groups::HURRY;

/// Metres between two bodies in a rank that has closed in.
const SHOULDERS: f32 = 0.2;
/// The shares of the formation's pace at which a slot moves sideways, and comes up from behind.
const SIDEWAYS: f32 = 0.7;
const COMING_UP: f32 = 0.35;
/// Metres that the ranks have yet to close up at which the front is at its slowest, and the share of its speed that it then keeps.
const MOST_SLACK: f32 = 3.0;
const SLOWEST_SHARE: f32 = 0.3;
/// Metres within which a rank counts as where it belongs on the trail.
const IN_PLACE: f32 = 0.05;
/// The share of its spacing that the inner flank keeps as ranks wheel.
const INNER_SPACING: f32 = 0.85;

impl Rank {
    /// Metres from the trail to its furthest flank.
    fn reach(&self) -> f32 {
        self.span[0].abs().max(self.span[1].abs())
    }

    /// Metres either way over which it rounds off a corner.
    fn smoothing(&self) -> f32 {
        0.6 * self.reach() + 1.0
    }

    /// Where one of a later row is. That follows the trail too.
    pub(super) fn behind(&self, trail: &Trail, offset: Vec2) -> Vec3 {
        let [own, row] =
            [self.arc, self.arc - offset.y].map(|arc| trail.heading(arc, self.smoothing()));
        let bend = own.zip(row).map_or(0.0, |(own, row)| row - own);
        let left = -Vec2::from(sin_cos(self.heading + bend)).perp();
        trail.position(self.arc - offset.y) + Vec3::new(left.x, 0.0, left.y) * offset.x
    }

    fn measure(&mut self, members: &[Member]) {
        let [least, most] = box_of(members.iter().map(|own| own.offset));
        self.span = [least.x, most.x];
        self.extent = most.y;
        self.is_changing = members.iter().any(|member| member.offset != member.fitted);
    }

    /// Fits its places between two offsets to the left, with neighbours from `tight` to `spacing` metres apart.
    fn fit(
        &mut self,
        members: &mut [Member],
        places: &[Vec2],
        [low, high]: [f32; 2],
        [tight, spacing]: [f32; 2],
    ) {
        let [least, most] = box_of(places.iter().copied());
        self.is_narrowed = most.x - least.x > high - low;
        if !self.is_narrowed {
            let shift = 0.0_f32.min(high - most.x).max(low - least.x);
            for (member, place) in members.iter_mut().zip(places) {
                member.fitted = *place + Vec2::new(shift, -self.depth);
            }
            return self.measure(members);
        }
        let rows = members.len().div_ceil(((high - low) / tight) as usize + 1);
        let files = members.len().div_ceil(rows);
        let pitch = ((high - low) / (files - 1).max(1) as f32).min(spacing);
        let middle = (low + high) / 2.0;
        // Those nearest to the way through go first, and the others fall in behind from both sides.
        let start = places.partition_point(|place| place.x < middle);
        let mut taken = start..start;
        for row in 0..rows {
            let before = taken.clone();
            while taken.len() < (before.len() + files).min(members.len()) {
                let gap = |index: Option<usize>| {
                    index
                        .and_then(|index| places.get(index))
                        .map_or(f32::MAX, |place| (place.x - middle).abs())
                };
                if gap(taken.start.checked_sub(1)) < gap(Some(taken.end)) {
                    taken.start -= 1
                } else {
                    taken.end += 1
                }
            }
            let first = middle - pitch * (taken.len() - before.len() - 1) as f32 / 2.0;
            for (file, index) in
                (taken.start..before.start).chain(before.end..taken.end).enumerate()
            {
                members[index].fitted =
                    Vec2::new(first + pitch * file as f32, spacing * row as f32);
            }
        }
        self.measure(members);
    }

    /// Moves its members towards their fitted offsets, as it goes so many metres. One who is to fall behind stands until there is
    /// room to move in, and one who is to come up moves out first.
    fn change(&mut self, members: &mut [Member], metres: f32, step: f32, spacing: f32) {
        for Member { offset, fitted, .. } in &mut *members {
            let due = *fitted - *offset;
            if offset.y >= fitted.y.min(0.6 * spacing) {
                offset.x = towards(offset.x, fitted.x, SIDEWAYS * step);
            }
            if due.y > 0.0 {
                offset.y = towards(offset.y, fitted.y, metres);
            } else if due.x.abs() < 0.5 * spacing {
                offset.y = towards(offset.y, fitted.y, (COMING_UP * step).max(step - metres));
            }
        }
        self.measure(members);
    }
}

fn towards(from: f32, to: f32, most: f32) -> f32 {
    if (to - from).abs() <= most { to } else { from + most.copysign(to - from) }
}

impl FormationState {
    /// Divides its places into ranks. While it is not rigid, each takes the place on the trail of the one that it follows on from.
    pub(super) fn form_ranks(&mut self) {
        let mut count = 0;
        let mut first = 0;
        while first < self.places.len() {
            let end = first + self.plan.rank_size(self.places[first..].iter().map(|place| place.y));
            let [least, most] = box_of(self.places[first..end].iter().copied());
            let fresh = Rank {
                arc: self.front - least.y,
                heading: self.heading,
                share: 1.0,
                ..Rank::default()
            };
            let old = match self.ranks.get(count) {
                Some(&old) if !self.is_rigid => old,
                _ => fresh,
            };
            let mut rank = Rank {
                members: [first as u32, end as u32],
                depth: least.y,
                thickness: most.y - least.y,
                is_narrowed: false,
                ..old
            };
            for index in first..end {
                let offset = self.places[index] - Vec2::Y * least.y;
                self.members[index] = Member { offset, fitted: offset, ..self.members[index] };
            }
            rank.measure(&self.members[first..end]);
            match self.ranks.get_mut(count) {
                Some(known) => *known = rank,
                None => self.ranks.push(rank),
            }
            count += 1;
            first = end;
        }
        self.ranks.truncate(count);
        if !self.is_rigid {
            self.fall_in();
        }
    }

    /// Puts each rank at once where the room and the one before leave it.
    fn fall_in(&mut self) {
        for index in 0..self.ranks.len() {
            self.ranks[index].arc = self.ranks[index].arc.min(self.limit_of(index));
            self.fit_rank(index);
            let rank = &mut self.ranks[index];
            let members = &mut self.members[rank.range()];
            members.iter_mut().for_each(|member| member.offset = member.fitted);
            rank.measure(members);
            rank.heading = self.trail.heading(rank.arc, rank.smoothing()).unwrap_or(rank.heading);
        }
    }

    /// Stops being rigid. `along` is the way that the trail runs.
    pub(super) fn break_into_ranks(&mut self, along: f32) {
        let is_across = wrap_angle(along - self.heading).abs() > ALIGNED;
        if is_across {
            self.reform(along);
        }
        self.form_ranks();
        self.is_rigid = false;
        self.is_due = true;
        // One that is under way has seen the walls in time to make ready for them.
        if is_across || self.speed == 0.0 && !self.has_room_here() {
            self.fall_in()
        } else {
            self.fit_ranks()
        }
    }

    fn has_room_here(&self) -> bool {
        let [right, left] = self.trail.room(self.front - self.depth, self.front);
        right.min(left) >= self.half_width + self.scout.radius
    }

    /// Makes its back its front, where it has not room to turn.
    pub(super) fn countermarch(&mut self, mesh: Option<&Mesh>) {
        let back = self.ranks.last().map_or(self.front, |last| last.arc - last.extent);
        self.trail.cut_after(self.front + 1.0);
        let back = back - self.trail.cut_before(back);
        self.front = self.trail.length() - back.max(0.0);
        self.trail.reverse();
        let position = self.trail.cut_after(f32::MAX);
        self.scout.put(position, mesh);
        for (member, place) in self.members.iter_mut().zip(&self.places) {
            member.offset = Vec2::new(-place.x, self.depth - place.y);
        }
        self.heading = wrap_angle(self.facing() + std::f32::consts::PI);
        self.ranks.clear();
        self.speed = 0.0;
        self.deal(Occasion::Forming);
    }

    pub(super) fn fit_ranks(&mut self) {
        (0..self.ranks.len()).for_each(|index| self.fit_rank(index));
    }

    fn fit_rank(&mut self, index: usize) {
        let foresight = self.foresight();
        let rank = &mut self.ranks[index];
        let radius = self.scout.radius;
        let [right, left] =
            self.trail.room(rank.arc - rank.extent - 2.0 * radius, rank.arc + foresight);
        let [low, high] = [radius + WALL_ROOM - right, left - radius - WALL_ROOM];
        let bounds = if low <= high { [low, high] } else { [(low + high) / 2.0; 2] };
        let pitch = [(2.0 * radius + SHOULDERS).min(self.plan.spacing), self.plan.spacing];
        rank.fit(&mut self.members[rank.range()], &self.places[rank.range()], bounds, pitch);
    }

    /// The arc that a rank may not pass, for the one before it.
    fn limit_of(&self, index: usize) -> f32 {
        let Some(before) = index.checked_sub(1).map(|before| &self.ranks[before]) else {
            return self.front;
        };
        let rank = &self.ranks[index];
        let gap = rank.depth - before.depth;
        let gap = if before.is_narrowed {
            gap.max(before.extent + self.plan.spacing)
        } else {
            gap + (before.extent - before.thickness).max(0.0)
        };
        // The flank on the inside of a bend is nearer to the rank before than the trail is.
        let bend = wrap_angle(before.heading - rank.heading);
        let lost = (bend * rank.span[0]).max(bend * rank.span[1]);
        before.arc - gap - (lost - (1.0 - INNER_SPACING) * gap).max(0.0)
    }

    /// Metres that the ranks have yet to close up, in all.
    fn slack(&self) -> f32 {
        (1..self.ranks.len())
            .map(|index| (self.limit_of(index) - self.ranks[index].arc).max(0.0))
            .sum()
    }

    /// Whether no rank has any further to go.
    pub(super) fn is_closed_up(&self) -> bool {
        let is_coming_up = |member: &Member| {
            member.offset.y > member.fitted.y
                || member.offset.y == member.fitted.y && member.offset != member.fitted
        };
        self.is_rigid || self.slack() < IN_PLACE && !self.members.iter().any(is_coming_up)
    }

    /// Whether each slot is where it would be if it were rigid, but for the bends of the trail.
    pub(super) fn is_in_shape(&self) -> bool {
        let is_in_place = |rank: &Rank| {
            let shift =
                self.members[rank.range().start].offset.x - self.places[rank.range().start].x;
            !rank.is_narrowed
                && !rank.is_changing
                && shift == 0.0
                && (self.front - rank.depth - rank.arc).abs() < IN_PLACE
        };
        self.ranks.iter().all(is_in_place)
    }

    /// The share of the pace that a rank keeps, for its stragglers and for a turn.
    fn share_of(&self, rank: &Rank) -> f32 {
        let wanted = self.trail.heading(rank.arc, rank.smoothing()).unwrap_or(rank.heading);
        let soon = self.trail.heading(rank.arc + 0.5, rank.smoothing()).unwrap_or(wanted);
        let outer = 1.0 + wrap_angle(soon - wanted).abs() / 0.5 * rank.reach();
        let sideways = if rank.is_changing { 1.0 } else { STRAIN * HURRY };
        (STRAIN * HURRY / outer).min(sideways)
            * share_in_turn(wrap_angle(wanted - rank.heading))
            * rank.share
    }

    /// That of the front, which also waits for the others to close up.
    pub(super) fn share_for_ranks(&self) -> f32 {
        let waiting = (1.0 - self.slack() / MOST_SLACK).max(SLOWEST_SHARE);
        self.ranks.first().map_or(0.0, |front| self.share_of(front).min(waiting))
    }

    /// Moves the front on by so many metres, and the other ranks after it.
    pub(super) fn advance_ranks(&mut self, metres: f32, dt: f32) {
        self.front += metres;
        let step = self.allowed * dt;
        for index in 0..self.ranks.len() {
            let most = if index == 0 { metres } else { step * self.share_of(&self.ranks[index]) };
            let metres = (self.limit_of(index) - self.ranks[index].arc).clamp(0.0, most);
            let rank = &mut self.ranks[index];
            rank.arc = if index == 0 { self.front } else { rank.arc + metres };
            let wanted = self.trail.heading(rank.arc, rank.smoothing()).unwrap_or(rank.heading);
            let due = wrap_angle(wanted - rank.heading);
            let most = turn_rate(std::f32::consts::PI, rank.reach(), self.allowed) * dt;
            rank.heading = wrap_angle(rank.heading + due.clamp(-most, most));
            if rank.is_changing {
                rank.change(&mut self.members[rank.range()], metres, step, self.plan.spacing);
            }
        }
    }
}
