//! Whom people notice on their way.

use super::arrival_times;
use crate::{places, run, start};

#[test]
fn nobody_is_slowed_by_people_behind_a_wall() {
    for movement in ["game", "pedestrian"] {
        let [alone, beside] = [0, 34].map(|count| {
            let queue = Vec::from_iter((0..=count).map(|index| [19.5 - 0.5 * index as f32, 1.32]));
            let mut simulation = start(&format!(
                "movement = '{movement}'\n[level]\noutline = {{ min = [0, 0], max = [22, 2.1] }}\nobstacles = [{{ min = [-1, 1], max = [23, 1.1] }}]\n\
                [[group]]\nradius = 0.2\npositions = [[1, 0.75]]\ngoal = {{ min = [21, 0], max = [22, 1] }}\n\
                [[group]]\nradius = 0.2\npositions = {queue:?}\ndirection = [-1, 0]\ndelay = 8"
            ));
            Vec::from_iter((0..450).map(|_| {
                run(&mut simulation, 1);
                places(&simulation)[0]
            }))
        });
        assert_eq!(alone, beside);
    }
}

#[test]
fn a_packed_crowd_behind_a_wall_hides_nobody_who_comes_the_other_way() {
    for movement in ["game", "pedestrian"] {
        let [alone, beside] = [1, 240].map(|count| {
            let spot = |index: usize| [0.5 + 0.45 * (index / 5) as f32, 1.85 + 0.45 * (index % 5) as f32];
            let packed = Vec::from_iter((0..count).map(spot));
            let mut simulation = start(&format!(
                "movement = '{movement}'\n[level]\noutline = {{ min = [0, 0], max = [23, 4] }}\nobstacles = [{{ min = [-1, 1.5], max = [24, 1.6] }}]\n\
                [[group]]\nradius = 0.2\npositions = [[1, 1.2]]\ndirection = [1, 0]\n\
                [[group]]\nradius = 0.2\npositions = [[21, 1.15]]\ndirection = [-1, 0]\n\
                [[group]]\nradius = 0.2\npositions = {packed:?}"
            ));
            Vec::from_iter((0..400).map(|_| {
                run(&mut simulation, 1);
                places(&simulation)[..2].to_vec()
            }))
        });
        assert_eq!(alone, beside, "{movement}");
    }
}

#[test]
fn a_giant_far_off_changes_nothing_for_the_rest() {
    let crowd = "[[group]]\ncount = 1500\narea = { min = [0, 0], max = [30, 60] }\ndirection = [1, 0]\n\
        [[group]]\ncount = 1500\narea = { min = [31, 0], max = [60, 60] }\ndirection = [-1, 0]\n";
    let [small, large, huge] = [0.25, 10.0, 100.0].map(|radius| {
        let mut simulation =
            start(&format!("{crowd}[[group]]\npositions = [[-500, -500]]\nradius = {radius}"));
        run(&mut simulation, 120);
        places(&simulation)
    });
    assert!(small == large && small == huge);
}

#[test]
fn a_crowd_goes_round_a_giant_and_keeps_out_of_it() {
    let mut simulation = start(
        "[[group]]\npositions = [[0, 0]]\nradius = 25\npriority = 1000\ngoal = { min = [-1, -1], max = [1, 1] }\n\
        [[group]]\ncount = 400\narea = { min = [-50, -20], max = [-30, 20] }\nexits = [{ min = [40, -40], max = [45, 40] }]",
    );
    let mut twin =
        start("[[group]]\npositions = [[-40, 0]]\nexits = [{ min = [40, -40], max = [45, 40] }]");
    let alone = arrival_times(&mut twin, 70.0)[0];
    crate::run_to_arrival(&mut simulation, 4.0 * alone, |simulation| {
        let places = places(simulation);
        assert!(places[1..].iter().all(|place| place.distance(places[0]) > 25.1));
    });
}

#[test]
fn two_who_meet_along_a_wall_pass_at_once() {
    for movement in ["game", "pedestrian"] {
        for start_x in [1.0, 1.3, 1.6, 1.9, 2.2, 2.5] {
            let mut simulation = start(&format!(
                "movement = '{movement}'\n[level]\noutline = {{ min = [0, 0], max = [30, 20] }}\n\
                [[group]]\npositions = [[{start_x}, 0.26]]\nexits = [{{ min = [27, 0], max = [30, 0.35] }}]\n\
                [[group]]\npositions = [[27, 0.26]]\nexits = [{{ min = [0, 0], max = [1, 0.35] }}]"
            ));
            let times = arrival_times(&mut simulation, 40.0);
            assert!(times.iter().all(|&time| time < 22.5), "{movement} from {start_x}: {times:?}");
        }
    }
}
