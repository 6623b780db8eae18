//! The built-in scenarios, written as scenario files for any number of characters.

use crate::world::Random;

/// Writes a scenario for about this many characters. Its groups are then scaled to the exact number.
pub(super) type Writer = fn(usize) -> String;

/// Name, default size and writer. The first is the demo.
pub(super) const ALL: [(&str, usize, Writer); 9] = [
    ("plaza", 5000, plaza),
    ("streams", 10_000, streams),
    ("circle", 250, circle),
    ("evacuation", 1000, evacuation),
    ("battle", 2000, battle),
    ("city", 10_000, city),
    ("city_doors", 10_000, city_doors),
    ("siege", 960, siege),
    ("town", 400, town),
];

/// People stroll, pause and wave in a square. Some jog, and a fifth come over a simulated network.
fn plaza(agents: usize) -> String {
    const SQUARE_METRES_EACH: f64 = 6.0;
    let half = ((agents as f64 * SQUARE_METRES_EACH).sqrt() / 2.0).max(2.0).ceil();
    let square = format!("{{ min = [-{half}, -{half}], max = [{half}, {half}] }}");
    let group = |count: usize, keys: &str| {
        format!("[[group]]\ncount = {count}\narea = {square}\nwander = {square}\n{keys}\n")
    };
    let strolling = "speed = { mean = 1.25, deviation = 0.15 }\nbehaviour = 'stroll'";
    [
        group(74, strolling),
        group(6, "speed = { min = 2.8, max = 3.8 }"),
        group(20, &format!("{strolling}\nfeed = {{ rate = 10, delay = 0.05, jitter = 0.03 }}")),
    ]
    .concat()
}

/// One person a square metre, half going each way, mixed at random.
fn streams(agents: usize) -> String {
    let half = ((agents as f64).sqrt() / 2.0).max(1.0);
    let group = |way: i8| {
        format!(
            "[[group]]\ncount = 1\narea = {{ min = [-{half}, -{half}], max = [{half}, {half}] }}\ndirection = [{way}, 0]\nspeed = 1.4\n"
        )
    };
    group(1) + &group(-1)
}

/// People in rings change places with those opposite.
fn circle(agents: usize) -> String {
    let ring = (1.5 * (agents as f64).sqrt()).max(4.0);
    format!(
        "ticks = {}\n[[group]]\ncount = 1\nring = {ring}\nopposite = true\n",
        (ring * 100.0).min(3000.0) as u32
    )
}

/// A hall with pillars empties through doors along two sides. Larger halls are longer, and then deeper.
fn evacuation(agents: usize) -> String {
    const BAY: f64 = 10.0;
    let rows = ((agents as f64).sqrt() / 25.0).round().max(2.0);
    let bays = (agents as f64 / (rows * BAY * BAY) / 1.25).ceil().max(1.0) as usize;
    let length = bays as f64 * BAY;
    let depth = rows * BAY;
    let doors = |wall: f64, out: f64| {
        let door = move |middle: f64| {
            [(-0.7, wall), (-0.7, wall + out), (0.7, wall + out), (0.7, wall)]
                .map(|(x, z)| [middle + x, z])
        };
        [[0.0, wall]]
            .into_iter()
            .chain((0..bays).flat_map(move |bay| door((bay as f64 + 0.5) * BAY)))
            .chain([[length, wall]])
    };
    let outline: Vec<[f64; 2]> = doors(0.0, -2.0).chain(doors(depth, 2.0).rev()).collect();
    let pillar = |x: f64, z: f64| {
        [[x - 0.4, z - 0.4], [x + 0.4, z - 0.4], [x + 0.4, z + 0.4], [x - 0.4, z + 0.4]]
    };
    let pillars: Vec<_> = (1..bays)
        .flat_map(|bay| {
            (0..rows as usize).map(move |row| pillar(bay as f64 * BAY, (row as f64 + 0.5) * BAY))
        })
        .collect();
    format!(
        "ticks = 3600\nmovement = 'pedestrian'\n[level]\noutline = {outline:?}\nobstacles = {pillars:?}\n\
        [[group]]\ncount = 1\nradius = 0.2\nspeed = {{ mean = 1.34, deviation = 0.2 }}\ndelay = {{ min = 0, max = 5 }}\n\
        area = {{ min = [0, 0], max = [{length}, {depth}] }}\n\
        exits = [{{ min = [0, -2], max = [{length}, -1.5] }}, {{ min = [0, {inner}], max = [{length}, {outer}] }}]\n\
        [[line]]\nname = 'first door'\nfrom = [4.3, -0.5]\nto = [5.7, -0.5]\n",
        inner = depth + 1.5,
        outer = depth + 2.0,
    )
}

/// Two armies advance until they are in range, then aim, fire, reload and fall.
fn battle(agents: usize) -> String {
    const SQUARE_METRES_EACH: f64 = 4.0;
    /// Metres from the middle to each front rank.
    const FRONT: f64 = 18.0;
    let ground = (agents as f64 / 2.0 + 2.0) * SQUARE_METRES_EACH;
    let depth = (ground / 8.0).sqrt().max(2.0).ceil();
    let half = (ground / depth / 2.0).ceil();
    let army = |name: &str, enemy: &str, way: f64, coat: u32| {
        let [near, far] = [FRONT, FRONT + depth].map(|z| -way * z);
        include_str!("army.toml")
            .replace("$NAME", name)
            .replace("$ENEMY", enemy)
            .replace(
                "$AREA",
                &format!(
                    "{{ min = [-{half}, {}], max = [{half}, {}] }}",
                    near.min(far),
                    near.max(far)
                ),
            )
            .replace("$WAY", &way.to_string())
            .replace("$COAT", &coat.to_string())
    };
    let head = "ticks = 900\n[[item]]\nname = 'rifle'\nhit = { chance = 0.08, input = 0 }\n";
    format!("{head}{}{}", army("red", "blue", 1.0, 0x1000), army("blue", "red", -1.0, 0x2100))
}

/// Blocks march up to a wall, and through its gates once those fall. Lines wait for them beyond.
fn siege(agents: usize) -> String {
    /// Metres of wall for each gate, and half the width of that.
    const FRONT: f32 = 50.0;
    const GATE: f32 = 1.75;
    /// Three blocks attack each gate, and two lines defend it.
    const EACH: f32 = 320.0;
    let gates = (agents as f32 / EACH).ceil().clamp(1.0, 380.0);
    let width = gates * FRONT;
    // Beyond the most gates that fit side by side, the armies get deeper.
    let depth = (agents as f32 / (gates * EACH)).max(1.0).ceil();
    let middles = (0..gates as usize).map(|gate| (gate as f32 + 0.5) * FRONT);
    let span = |from: f32, to: f32, [near, far]: [f32; 2]| {
        format!("{{ min = [{from}, {near}], max = [{to}, {far}] }}")
    };
    let walls = middles.clone().flat_map(|middle| {
        [
            span(middle - FRONT / 2.0, middle - GATE, [0.0, 2.0]),
            span(middle + GATE, middle + FRONT / 2.0, [0.0, 2.0]),
        ]
    });
    let doors = middles.map(|middle| {
        format!(
            "{{ polygon = {}, toggle_at = [9] }}",
            span(middle - GATE, middle + GATE, [0.6, 1.4])
        )
    });
    include_str!("siege.toml")
        .replace("$GROUND", &span(0.0, width, [-40.0 - 16.0 * depth, 70.0 + 12.0 * depth]))
        .replace("$WALLS", &Vec::from_iter(walls).join(", "))
        .replace("$GATES", &Vec::from_iter(doors).join(", "))
        .replace("$CAMP", &span(0.0, width, [-20.0 - 16.0 * depth, -20.0]))
        .replace("$APPROACH", &span(0.0, width, [-22.0, -8.0]))
        .replace("$KEEP", &span(0.0, width, [44.0, 60.0]))
        .replace("$LINES", &span(0.0, width, [28.0, 28.0 + 12.0 * depth]))
}

/// A street with a square on either side. Each stretch of it has a crossing, two cars, two kiosks and eight benches.
fn town(agents: usize) -> String {
    /// Metres of a stretch, and its people.
    const STRETCH: f32 = 50.0;
    const EACH: f32 = 200.0;
    let stretches = (agents as f32 / EACH).ceil().clamp(1.0, 380.0);
    let length = stretches * STRETCH;
    // Beyond the most stretches that fit, the squares get deeper.
    let depth = 28.0 * (agents as f32 / (stretches * EACH)).max(1.0).ceil();
    let each = |write: &dyn Fn(f32) -> String| {
        Vec::from_iter(
            (0..stretches as usize).map(|stretch| write((stretch as f32 + 0.5) * STRETCH)),
        )
        .join(", ")
    };
    let benches = |z: f32, offsets: &[f32]| {
        each(&|x| {
            let middles = [-17.0, -11.0, 11.0, 17.0].map(|bench| x + bench);
            let points = middles
                .into_iter()
                .flat_map(|middle| offsets.iter().map(move |offset| [middle + offset, z]));
            Vec::from_iter(points.map(|point| format!("{point:?}"))).join(", ")
        })
    };
    let three = [-0.66, 0.0, 0.66];
    let both_sides = |write: &dyn Fn(f32, f32) -> String| {
        each(&|x| format!("{}, {}", write(x, 1.0), write(x, -1.0)))
    };
    let kiosks = both_sides(&|x, side| {
        format!(
            "{{ min = [{}, {}], max = [{}, {}] }}",
            x - 8.0,
            17.0 * side - 1.5,
            x - 6.0,
            17.0 * side + 1.5
        )
    });
    let queues = both_sides(&|x, side| {
        let line = [
            [x - 5.5, 17.0 * side],
            [x + 3.0, 17.0 * side],
            [x + 5.0, 19.0 * side],
            [x + 5.0, 20.0 * side],
        ];
        format!("{{ name = 'kiosk', line = {line:?}, service = [2, 4] }}")
    });
    let traps = both_sides(&|x, side| {
        format!(
            "{{ name = 'stop line', at = [{}, {}], radii = [2.5, 2, 1.9] }}",
            x - 8.5 * side,
            2.0 * side
        )
    }) + ", "
        + &each(&|x| format!("{{ name = 'crossing', at = [{x}, 0], radii = [9, 2, 5] }}"));
    include_str!("town.toml")
        .replace("$KIOSKS", &kiosks)
        .replace("$QUEUES", &queues)
        .replace("$TRAPS", &traps)
        .replace(
            "$CROSSINGS",
            &each(&|x| {
                format!("{{ area = {{ min = [{}, -4], max = [{}, 4] }} }}", x - 2.5, x + 2.5)
            }),
        )
        .replace("$NORTH_BENCHES", &benches(11.0, &[0.0]))
        .replace("$SOUTH_BENCHES", &benches(-11.0, &[0.0]))
        .replace("$NORTH_SEATS", &benches(10.5, &three))
        .replace("$SOUTH_SEATS", &benches(-10.5, &three))
        .replace("$EASTBOUND", &each(&|x| format!("[{}, 2]", x - 20.0)))
        .replace("$WESTBOUND", &each(&|x| format!("[{}, -2]", x + 20.0)))
        .replace("$LENGTH", &length.to_string())
        .replace("$BEND", &(length + 10.0).to_string())
        .replace("$END", &(length + 18.0).to_string())
        .replace("$DEPTH", &depth.to_string())
        .replace("$EDGE", &(depth + 4.0).to_string())
        .replace("$EXIT", &(depth + 3.0).to_string())
}

/// Metres from one of a city's blocks to the next.
const BLOCK: f32 = 62.5;

/// The corners of a city's blocks, row by row: 32 each way for 100,000 people. Streets are 8 to 16 m wide.
fn city_blocks(agents: usize) -> Vec<Vec<[[f32; 2]; 2]>> {
    let across = ((32.0 * (agents as f64 / 1e5).sqrt()).round() as usize).clamp(2, 256);
    let mut random = Random(1);
    let mut block = |cell: [usize; 2]| {
        let mut pavement = || (random.between(4.0, 8.0) * 4.0).round() / 4.0;
        let min = cell.map(|index| index as f32 * BLOCK + pavement());
        [min, cell.map(|index| (index + 1) as f32 * BLOCK - pavement())]
    };
    (0..across).map(|row| (0..across).map(|column| block([column, row])).collect()).collect()
}

/// Everyone in a city walks to a place of their own, and leaves.
fn city(agents: usize) -> String {
    let blocks = city_blocks(agents);
    let side = blocks.len() as f32 * BLOCK;
    let whole = format!("{{ min = [0, 0], max = [{side}, {side}] }}");
    let obstacles =
        blocks.iter().flatten().map(|[min, max]| format!("{{ min = {min:?}, max = {max:?} }}"));
    format!(
        "ticks = 900\n[level]\noutline = {whole}\nobstacles = [{}]\n\
        [[group]]\ncount = 1\narea = {whole}\nown_goals = {whole}\non_arrival = 'leave'\n\
        speed = {{ mean = 1.34, deviation = 0.15 }}\n",
        Vec::from_iter(obstacles).join(", ")
    )
}

/// The same, with a gate across a street beside every tenth block. Each opens or closes every second.
fn city_doors(agents: usize) -> String {
    let blocks = city_blocks(agents);
    let streets = Vec::from_iter(blocks.iter().flat_map(|row| row.array_windows::<2>()));
    let count = (blocks.len() * blocks.len() * 100).div_ceil(1024);
    let gate = |index: usize| {
        let [[_, [left, far]], [[right, _], _]] = *streets[index * streets.len() / count];
        format!(
            "[[barrier]]\npolygon = {{ min = [{left}, {}], max = [{right}, {}] }}\nclosed = {}\ntoggle_every = 1\n",
            far - 20.5,
            far - 20.0,
            index % 2 == 1
        )
    };
    city(agents) + &String::from_iter((0..count).map(gate))
}
