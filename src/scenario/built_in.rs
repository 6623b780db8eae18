//! The built-in scenarios, written as scenario files for any number of characters.

/// Writes a scenario for about this many characters. Its groups are then scaled to the exact number.
pub(super) type Writer = fn(usize) -> String;

/// Name, default size and writer. The first is the demo.
pub(super) const ALL: [(&str, usize, Writer); 1] = [("plaza", 5000, plaza)];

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
