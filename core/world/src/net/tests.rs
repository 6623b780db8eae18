use proptest::prelude::*;
use teem_animation::Character;
use teem_table::random::Random;
use teem_table::testing::seeded;

use super::wire::{Reader, Sender, Writer, sealed};
use super::*;
use crate::{Command, Item, ItemSettings, Machine, Sample, Spawn, World, WorldSettings};

fn world(item: &Item) -> World {
    let mut world = World::new(&WorldSettings { threads: 1, ..WorldSettings::default() }).unwrap();
    world.add_kind(&Character::person(), &Machine::travel()).unwrap();
    world.add_item(item);
    world.add_field("bag", vec![Value::from(1), "a".into()]).unwrap();
    world
}

/// Packets that have every part.
fn samples(item: &Item) -> Vec<Vec<u8>> {
    let mut server = world(item);
    let mut link = Replicator::new(&ReplicatorSettings::default()).unwrap();
    let mut packets = Vec::new();
    let id = server.add_item(item);
    let bag = server.find_field("bag").unwrap();
    let kind = server.add_kind(&Character::person(), &Machine::travel()).unwrap();
    let handles =
        server.spawn(kind, (0..4).map(|x| Spawn::at([x as f32, x as f32, 0.0]).fed())).unwrap();
    server.equip(handles[0]).unwrap().mount(1, id).unwrap();
    server
        .set_field(handles[1], bag, vec![Value::List(vec![0.5.into()]), [1.0; 3].into()])
        .unwrap();
    server
        .apply(
            handles[2],
            Command::Sample(Sample {
                vehicle: Some(handles[0]),
                pitch: 0.3,
                ..Sample::new(0.0, [1.0; 3], 1.0)
            }),
        )
        .unwrap();
    for round in 0..3 {
        link.write(&server, [0.0; 3], |packet| packets.push(packet.to_vec())).unwrap();
        link.send(handles[3], "hello", round).unwrap();
        if round == 1 {
            server.despawn(&[handles[3]]).unwrap();
        }
        server.step(0.1).unwrap();
    }
    packets
}

proptest! {
    #![proptest_config(seeded(256))]

    #[test]
    fn numbers_come_back_as_they_went(number: u64, signed: i64, shift in 0..64_u32) {
        let mut writer = Writer::new(Sender::Client, Vec::new());
        writer.number(number >> shift);
        writer.signed(signed >> shift);
        writer.fixed(shift, number);
        let bits = writer.count;
        let bytes = writer.finish();
        let mut reader = Reader::open(Sender::Client, &bytes).unwrap();
        prop_assert_eq!((reader.number(), reader.signed(), reader.fixed(shift)), (Ok(number >> shift), Ok(signed >> shift), Ok(number % (1 << shift))));
        prop_assert_eq!(bytes.len(), bits.div_ceil(8));
    }
}

/// Each garbled packet gets a valid checksum, so that it reaches the code behind that check.
#[test]
fn any_bytes_give_an_error_or_a_valid_update() {
    let item = Item::new(ItemSettings::rifle()).unwrap();
    let packets = samples(&item);
    let mut random = Random(1);
    let mut outcomes = [0; 2];
    for _ in 0..300 {
        let mut client = world(&item);
        let mut events = Vec::new();
        client.add_kind(&Character::person(), &Machine::travel()).unwrap();
        let mut replica =
            Replica::new(&ReplicaSettings { max_characters: 12, ..ReplicaSettings::default() });
        let mut replicator = Replicator::new(&ReplicatorSettings::default()).unwrap();
        for _ in 0..60 {
            let mut bytes = packets[random.below(packets.len())].clone();
            // Takes the checksum off.
            bytes.truncate(bytes.len() - 4);
            for _ in 0..random.below(4) {
                let at = random.below(bytes.len());
                match random.below(8) {
                    0 => bytes.truncate(at + 1),
                    1 => bytes.insert(at, random.word() as u8),
                    2 => bytes[at..].iter_mut().take(9).for_each(|byte| *byte = 0),
                    _ => bytes[at] ^= 1 << random.below(8),
                }
            }
            let before = client.state_hash();
            let is_refused =
                replica.read(&mut client, &sealed(bytes.clone()), &mut events).is_err();
            assert!(!is_refused || client.state_hash() == before);
            outcomes[usize::from(is_refused)] += 1;
            client.step(0.05).unwrap();
            assert!(
                client.len() <= 12
                    && client
                        .statuses()
                        .all(|status| status.position.iter().all(|part| part.is_finite()))
            );
            replicator.write(&client, [0.0; 3], |_| {}).unwrap();
            // The server gets half of the same bytes, behind a client's mark and version.
            _ = replicator.read(&sealed([&b"TC\x02"[..], &bytes[bytes.len() / 2..]].concat()));
            if let Some(reply) = replica.reply() {
                replicator.read(&reply).unwrap();
            }
        }
    }
    assert!(outcomes.iter().all(|&count| count > 3000), "{outcomes:?}");
}

#[test]
fn a_packet_that_is_damaged_foreign_or_newer_is_refused_with_the_reason() {
    let item = Item::new(ItemSettings::rifle()).unwrap();
    let packet = samples(&item).swap_remove(0);
    let refusal = |bytes: &[u8]| {
        Replica::default().read(&mut world(&item), bytes, &mut Vec::new()).unwrap_err().to_string()
    };
    assert!(refusal(&packet).contains("other kinds"));
    assert!(refusal(&packet[..packet.len() - 1]).contains("damaged"));
    assert!(
        refusal(&[]).contains("not one that Teem sends")
            && refusal(&[0x54; 70_000]).contains("not one")
    );
    assert!(refusal(&sealed([&b"TS\x03"[..], &packet[3..]].concat())).contains("another version"));
}

#[test]
fn a_message_that_is_larger_than_a_value_may_be_is_refused() {
    use super::wire::{Context, END, Header, Motion, News};
    let mut client = world(&Item::new(ItemSettings::new("gun")).unwrap());
    let schema = client.schema(client.catalogue());
    let header = Header { schema, precision: 1.0, ..Header::default() };
    for (count, is_refused) in [(1, false), (2, true)] {
        let argument = Value::List(vec![Value::Bytes(vec![0; 1000]); count]);
        let news = News { messages: vec![("big".into(), argument)], ..News::default() };
        let mut writer = Writer::new(Sender::Server, Vec::new());
        header.write(&mut writer);
        Motion::default().write(Some(&news), &mut writer, &header, &mut Context::default());
        writer.number(END);
        let result = Replica::default().read(&mut client, &writer.finish(), &mut Vec::new());
        assert_eq!(result.is_err(), is_refused);
    }
}
