//! How long those who meet in a narrow passage take to get past each other, in simulated seconds.

#[path = "../../tests/suite/routes/meeting.rs"]
mod meeting;

use meeting::{Meeting, Party};
use teem::Movement;

use crate::is_named;

/// Seconds after which a meeting counts as locked.
const PATIENCE: f64 = 3600.0;

fn report(name: &str, movement: Movement, count: u32, meeting: impl Fn(u32) -> Meeting) {
    let ended = (0..count).filter_map(|seed| meeting(seed).seconds(movement, PATIENCE));
    let mut times = Vec::from_iter(ended);
    times.sort_by(f64::total_cmp);
    let [median, p99, longest] = [50, 99, 100].map(|share| times[(times.len() - 1) * share / 100]);
    let locked = count as usize - times.len();
    println!(
        "{name}: {count} meetings, median {median:.0} s, p99 {p99:.0} s, longest {longest:.0} s, {locked} locked"
    );
}

pub fn bench() {
    if !is_named("passages") {
        return;
    }
    let game = Movement::game();
    let pedestrian = Movement::pedestrian();
    let one = Party::walkers(1);
    let four = Party::walkers(4);
    let cart = Party::carts(1);
    let between = |parties| move |seed| Meeting::random(seed, parties);
    report("two", game, 8000, between([one; 2]));
    report("two pedestrians", pedestrian, 8000, between([one; 2]));
    report("priorities of 3 and 1", game, 8000, between([one.with_priority(3.0), one]));
    report("two runners", game, 8000, |seed| Meeting::random(seed, [one; 2]).at_speed(4.0));
    report("a niche", game, 2000, Meeting::at_niche);
    report("four and four", game, 1500, between([four; 2]));
    report("four and four pedestrians", pedestrian, 1500, between([four; 2]));
    report("two carts", game, 8000, between([cart; 2]));
    report("a cart and four", game, 1500, between([cart, four]));
    report("four carts and four", game, 1500, between([Party::carts(4); 2]));
}
