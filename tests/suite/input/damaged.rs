//! A cut or garbled sample is refused or works: no panic, abort or hang.

use teem_table::random::Random;

use super::files::{Copies, SAMPLES};
use super::sealed::SEALED;

const NUMBERS: [&str; 9] =
    ["0", "-1", "255", "65536", "4000000000", "1e39", "1e-39", "nan", "99999999999999999999"];

fn damaged(clean: &[u8], random: &mut Random) -> Vec<u8> {
    let mut bytes = clean.to_vec();
    let at = random.below(clean.len());
    let end = clean.len().min(at + 1 + random.below(40));
    match random.below(8) {
        0 => bytes.truncate(at),
        1 => _ = bytes.drain(at..end),
        2 => _ = bytes.splice(at..at, clean[at..end].repeat(3)),
        3 => bytes[at..end].fill(random.word() as u8),
        4 | 5 => bytes[at] ^= 1 << random.below(8),
        _ => {
            let start = (at..clean.len()).find(|&at| clean[at].is_ascii_digit()).unwrap_or(at);
            let digits = clean[start..].iter().take_while(|byte| byte.is_ascii_digit()).count();
            bytes.splice(start..start + digits, NUMBERS[random.below(NUMBERS.len())].bytes());
        }
    }
    bytes
}

#[test]
fn a_damaged_file_works_or_is_refused_by_name() {
    let copies = Copies::new(".");
    let mut random = Random(1);
    let mut accepted = 0;
    let mut refused = 0;
    for sample in SAMPLES {
        let clean = copies.bytes(sample.file);
        copies.read(sample, &clean).unwrap();
        for _ in 0..60 {
            let Err(error) = copies.read(sample, &damaged(&clean, &mut random)) else {
                accepted += 1;
                continue;
            };
            refused += 1;
            // The core's errors are of a model or a call, and know no file.
            if !error.is::<teem::Error>() {
                assert!(error.to_string().contains(copies.path("").to_str().unwrap()), "{error}");
            }
        }
    }
    assert!(accepted > 300 && refused > 300, "{accepted} accepted, {refused} refused");
}

#[test]
fn a_damaged_packet_or_snapshot_with_a_good_checksum_works_or_is_refused() {
    let mut random = Random(2);
    for sealed in SEALED {
        let clean = (sealed.sample)();
        (sealed.read)(&clean).unwrap();
        let works = (0..150).filter(|_| (sealed.read)(&damaged(&clean, &mut random)).is_ok());
        assert!(works.count() < 150, "{}", sealed.parser);
    }
}

#[cfg(all(feature = "command", target_os = "linux"))]
#[test]
fn the_command_ends_with_0_or_2_on_damaged_files_within_2_gb() {
    let copies = Copies::new(".");
    let mut random = Random(3);
    let mut statuses = Vec::new();
    let commands = SAMPLES.iter().map(|sample| {
        let opened = sample.opened().display();
        let arguments = match sample.parser {
            "scenario" => format!("run {opened} --ticks 2 --threads 1"),
            _ => format!("inspect {opened}"),
        };
        (sample.file, arguments)
    });
    let snapshot = "tests/fixtures/version-1.snapshot";
    let resume = (snapshot, format!("run --resume {snapshot} --ticks 2 --threads 1"));
    for (file, arguments) in commands.chain([resume]) {
        for _ in 0..6 {
            let bytes = damaged(&copies.bytes(file), &mut random);
            let output = copies.with(file, &bytes, || {
                let script = format!("ulimit -v 2000000; exec \"$0\" {arguments}");
                let mut shell = assert_cmd::Command::new("sh");
                shell.current_dir(copies.path("")).args([
                    "-c",
                    &script,
                    env!("CARGO_BIN_EXE_teem"),
                ]);
                // A hang fails the test, and does not hold up the rest.
                shell.timeout(std::time::Duration::from_secs(120)).output().unwrap()
            });
            assert!(matches!(output.status.code(), Some(0 | 2)), "{arguments}: {output:?}");
            statuses.push(output.status.code());
        }
    }
    assert!(statuses.contains(&Some(0)) && statuses.contains(&Some(2)));
}
