//! A character that the tests of several subjects share.

use std::sync::LazyLock;

use crate::{Character, CharacterSettings, Model, Tracker};

/// The person, with planted feet and a tracker of each kind.
pub fn tracking_person() -> &'static Character {
    static PERSON: LazyLock<Character> = LazyLock::new(|| {
        let trackers = vec![
            Tracker::look("head", "head").secondary("chest", 0.5).ease(0.3, 0.1).report_limits(),
            Tracker::turret("turret", ("spine", [0.0, 1.0, 0.0]), ("neck", [1.0, 0.0, 0.0]))
                .rate(3.0)
                .report_limits(),
            Tracker::arm("arm", ["upper_arm.l", "forearm.l", "hand.l"]),
            Tracker::reach("hand", ["upper_arm.r", "forearm.r", "hand.r"]),
        ];
        Character::new(
            &Model::person(),
            &CharacterSettings { trackers, plant_feet: true, ..CharacterSettings::default() },
        )
        .unwrap()
    });
    &PERSON
}
