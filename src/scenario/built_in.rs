//! The built-in scenarios, written as scenario files for any number of characters.

use crate::world::Random;

/// Writes a scenario for about this many characters. Its groups are then scaled to the exact number.
pub(super) type Writer = fn(usize) -> String;

/// Name, default size and writer. The first is the demo.
pub(super) const ALL: [(&str, usize, Writer); 7] = [
    ("plaza", 5000, plaza),
    ("streams", 10_000, streams),
    ("circle", 250, circle),
    ("evacuation", 1000, evacuation),
    ("battle", 2000, battle),
    ("city", 10_000, city),
    ("city_doors", 10_000, city_doors),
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
    let (length, depth) = (bays as f64 * BAY, rows * BAY);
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
