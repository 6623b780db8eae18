//! Whom those who seek an enemy choose.

use std::collections::BTreeMap;

use teem::behaviour::{Choosing, State, Targeting};
use teem::levels::Level;

use super::*;

struct Teams {
    world: World,
    health: Column<f32>,
    archers: Vec<Handle>,
    foes: Vec<Handle>,
}

/// Two teams of one kind: a block of 100 archers, and a file of ten foes 20 m in front of it.
fn teams(targeting: impl Fn(Column<f32>) -> Targeting) -> Teams {
    let mut world = World::default();
    let health = world.add_column("health", 100.0_f32).unwrap();
    let machine = Machine::new([State::new("aim").seek(targeting(health))]).unwrap();
    let kind = world.add_kind(&Character::person(), &machine).unwrap();
    let archer = |index: usize| {
        Spawn::at([(index % 20) as f32, 0.0, -((index / 20) as f32)]).groups(1).enemies(2)
    };
    let foe = |index: usize| Spawn::at([10.0, 0.0, 20.0 + index as f32]).groups(2);
    let archers = world.spawn(kind, (0..100).map(archer)).unwrap();
    let foes = world.spawn(kind, (0..10).map(foe)).unwrap();
    Teams { world, health, archers, foes }
}

/// How many attack each foe, once all have looked.
fn attackers(world: &mut World, foes: &[Handle]) -> Vec<usize> {
    step(world, 30);
    let mut counts = BTreeMap::new();
    for target in world.statuses().filter_map(|status| world.target(status.handle).unwrap()) {
        assert!(foes.contains(&target));
        *counts.entry(target).or_default() += 1;
    }
    Vec::from_iter(foes.iter().map(|foe| counts.get(foe).copied().unwrap_or(0)))
}

#[test]
fn a_hundred_archers_spread_their_aim_by_their_rule_and_their_cap() {
    let all = Targeting::enemies(60.0);
    let counts = |targeting: Targeting| {
        let Teams { mut world, foes, .. } = teams(|_| targeting);
        attackers(&mut world, &foes)
    };
    assert_eq!(counts(all)[0], 100);
    assert_eq!(counts(all.choosing(Choosing::LeastAttacked)), [10; 10]);
    assert_eq!(counts(all.at_most(3)), [3; 10]);
    assert_eq!(counts(all.at_most(40))[..4], [40, 40, 20, 0]);
    assert!(counts(all.choosing(Choosing::Random)).iter().all(|count| (2..25).contains(count)));

    let Teams { mut world, health, foes, .. } =
        teams(|health| all.choosing(Choosing::Lowest(health.into())));
    world.set(health, foes[7], 5.0).unwrap();
    assert_eq!(attackers(&mut world, &foes)[7], 100);
}

#[test]
fn a_wall_or_a_closed_gate_hides_a_target_where_sight_is_needed() {
    let Teams { mut world, foes, .. } = teams(|_| Targeting::enemies(60.0).in_sight());
    let outline = [[-5.0, -10.0], [25.0, -10.0], [25.0, 40.0], [-5.0, 40.0]];
    let wall = vec![[-5.0, 10.0], [10.0, 10.0], [10.0, 11.0], [-5.0, 11.0]];
    world.set_level(Some(Level::from_outline(&outline, &[wall]).unwrap())).unwrap();
    let gate = [[10.0, 10.0], [25.0, 10.0], [25.0, 11.0], [10.0, 11.0]];
    let gate = world.add_barrier(&gate, None, true).unwrap();
    assert_eq!(attackers(&mut world, &foes), [0; 10]);
    world.set_barrier(gate, false).unwrap();
    assert!((45..=50).contains(&attackers(&mut world, &foes).iter().sum::<usize>()));
}

#[test]
fn the_game_can_give_a_target_and_change_who_is_an_enemy() {
    let Teams { mut world, archers, foes, .. } = teams(|_| Targeting::enemies(60.0));
    world.apply(archers[0], Command::SetTarget(Some(foes[9]))).unwrap();
    world.apply(archers[1], Command::SetEnemies(0)).unwrap();
    assert!(world.apply(archers[2], Command::SetTarget(Some(archers[2]))).is_err());
    let counts = attackers(&mut world, &foes);
    assert_eq!([counts[0], counts[9]], [98, 1]);
    world.despawn(&foes[9..]).unwrap();
    assert_eq!(attackers(&mut world, &foes)[0], 99);
}
