//! A machine as people read it: in words, as a graph, and what looks wrong in it.

use std::collections::BTreeSet;
use std::fmt::{self, Write};

use super::definition::{BakedState, reachable};
use super::reference::{Hooks, Update};
use super::{Arrival, ENTRY_LIMIT, Gauge, Input, Machine, Passage, Run};
use crate::{Error, Handle, World};

/// The most inputs whose combinations are all tried in the search for loops.
const TRIED_BITS: u32 = 11;

/// The states that a chain went through, and whether it had to be cut.
#[derive(Default)]
struct Chain {
    states: Vec<u32>,
    was_cut: bool,
}

impl Hooks for &mut Chain {
    fn report(&mut self, run: &mut Run, passage: Passage) {
        self.states.push(run.state);
        self.was_cut |= passage.arrival == Arrival::Runaway;
    }
}

fn bits_of(mask: u32) -> impl Iterator<Item = u8> {
    (0..u32::BITS as u8).filter(move |bit| mask >> bit & 1 == 1)
}

impl World {
    /// Each input that a character's machine tests or finds a target by, in words for people, with its present value.
    pub fn inputs(&self, handle: Handle) -> Result<Vec<(String, bool)>, Error> {
        let (table, row) = self.crowd.row(handle)?;
        let machines = &table.behaviour.machines;
        let names = self.extensions.columns.iter().map(|column| column.name.clone());
        let machine = machines.machine().clone().with_column_names(names);
        let used = machine.states.iter().fold(0, |bits, state| bits | state.uses);
        let input = |bit| (machine.input_name(bit), machines.input(row, bit));
        Ok(bits_of(used).map(input).collect())
    }
}

/// Text inside Graphviz's quotes.
fn quoted(text: &str) -> String {
    let plain = text.replace(|letter: char| letter.is_control(), " ");
    plain.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;")
}

impl Machine {
    fn label(&self, state: usize) -> String {
        match self.states[state].name.as_str() {
            "" => format!("#{state}"),
            name => name.replace(char::is_control, " "),
        }
    }

    /// The same, whose outline and graph call a world's own columns by these names, in the order that they were added.
    pub fn with_column_names(self, names: impl IntoIterator<Item = String>) -> Self {
        Self { column_names: names.into_iter().collect(), ..self }
    }

    fn input_name(&self, bit: u8) -> String {
        let column = |gauge: &Gauge| match self.column_names.get(gauge.index()) {
            Some(name) => name.clone(),
            None => format!("column {}", gauge.index() + 1),
        };
        let sense = bit.checked_sub(Self::GAME_BITS).and_then(|at| self.senses.get(at as usize));
        match (self.bit_names.get(bit as usize), sense) {
            (Some(name), _) => (*name).into(),
            (_, Some(Input::Near(groups, radius))) => format!("near {groups:#b} ({radius} m)"),
            (_, Some(Input::InTrap(tag))) => format!("in trap {tag}"),
            (_, Some(Input::TrapSprung(tag))) => format!("trap {tag} sprung"),
            (_, Some(Input::Finds(targeting))) => format!("finds {targeting}"),
            (_, Some(Input::Below(gauge, limit))) => format!("{} below {limit}", column(gauge)),
            (_, Some(Input::Above(gauge, limit))) => format!("{} above {limit}", column(gauge)),
            (_, Some(Input::HasSlot)) => "has a slot".into(),
            (_, Some(Input::InSlot)) => "in its slot".into(),
            (_, Some(Input::Losses(share))) => format!("losses of {share}"),
            _ if bit == Self::ARRIVED => "arrived".into(),
            _ => format!("bit {bit}"),
        }
    }

    /// The ways out of a state, in the order that they are tried.
    fn ways_out(&self, state: &BakedState) -> Vec<(String, usize)> {
        let conditions = state.conditions.iter().map(|test| {
            let name = |bit: u8| {
                let name = self.input_name(bit);
                if test.value >> bit & 1 == 0 { format!("not {name}") } else { name }
            };
            let names = Vec::from_iter(bits_of(test.bits).map(name)).join(" and ");
            (if test.is_urgent { format!("{names}, at once") } else { names }, test.target)
        });
        let chances = state.chances.iter().map(|chance| (format!("chance {}", chance.0), chance.1));
        let timeout = state.on_timeout.map(|target| ("timeout".into(), target));
        conditions.chain(chances).chain(timeout).map(|way| (way.0, way.1 as usize)).collect()
    }

    fn timing(state: &BakedState) -> String {
        let open = if state.waits { "" } else { ", interruptible" };
        match state.timeout {
            [_, 0.0] => String::new(),
            [shortest, longest] if shortest == longest => format!("{longest} s{open}"),
            [shortest, longest] => format!("{shortest} to {longest} s{open}"),
        }
    }

    /// The states that are worth showing: a gap in an imported list is not.
    fn shown(&self) -> impl Iterator<Item = (usize, &BakedState)> {
        let reachable = self.reachable();
        let states = self.states.iter().enumerate();
        states.filter(move |(index, state)| !state.name.is_empty() || reachable[*index])
    }

    fn reachable(&self) -> Vec<bool> {
        reachable(&self.states, 0)
    }

    /// Each cycle that some inputs make a chain go round without any time passing.
    fn loops(&self) -> BTreeSet<Vec<u32>> {
        let mut cycles = BTreeSet::new();
        let reachable = self.reachable();
        let mut chain = Chain::default();
        let is_instant = |state: &BakedState| {
            let is_urgent = state.conditions.first().is_some_and(|test| test.is_urgent);
            state.timeout[1] == 0.0 || !state.waits || state.is_tested_on_entry || is_urgent
        };
        let instant = || self.states.iter().filter(|state| is_instant(state));
        let mut tested = instant().fold(0, |bits, state| bits | state.when_set | state.when_clear);
        while tested.count_ones() > TRIED_BITS {
            tested &= tested - 1;
        }
        for start in
            (0..self.states.len()).filter(|&at| reachable[at] && is_instant(&self.states[at]))
        {
            let subsets =
                std::iter::successors(Some(tested), |&bits| Some(bits.checked_sub(1)? & tested));
            for inputs in subsets {
                let mut run = Run { inputs, ..Run::default() };
                chain.states.clear();
                Update { machine: self, run: &mut run, hooks: &mut chain, budget: ENTRY_LIMIT }
                    .force(start as u32);
                if std::mem::take(&mut chain.was_cut) {
                    let last = &chain.states[chain.states.len() / 2..];
                    cycles.insert(BTreeSet::from_iter(last.iter().copied()).into_iter().collect());
                }
            }
        }
        cycles
    }

    /// Its unreachable states, and its loops of states that take no time, in words for people.
    pub fn warnings(&self) -> Vec<String> {
        let reachable = self.reachable();
        let unreachable = self.shown().filter(|state| !reachable[state.0]);
        let cycle = |states: Vec<u32>| {
            let names: Vec<_> =
                states.iter().map(|&at| format!("{:?}", self.label(at as usize))).collect();
            format!("states {} form a zero-time loop", names.join(", "))
        };
        unreachable
            .map(|(index, _)| format!("state {:?} is unreachable", self.label(index)))
            .chain(self.loops().into_iter().map(cycle))
            .collect()
    }

    /// Graphviz's statements for it, with `prefix` before the number of each node.
    fn graph_body(&self, title: &str, prefix: &str) -> String {
        let mut text = format!("  label=\"{}\";\n  node [shape=box];\n", quoted(title));
        for (index, state) in self.shown() {
            let label = quoted(&self.label(index));
            let start = if index == 0 { ", peripheries=2" } else { "" };
            let timing = Self::timing(state);
            _ = writeln!(text, "  {prefix}{index} [label=\"{label}\\n{timing}\"{start}];");
            for (way, target) in self.ways_out(state) {
                _ = writeln!(text, "  {prefix}{index} -> {prefix}{target} [label=\"{way}\"];");
            }
        }
        text
    }

    /// A Graphviz `digraph` of its states and transitions.
    pub fn graphviz(&self, title: &str) -> String {
        format!("digraph \"{}\" {{\n{}}}\n", quoted(title), self.graph_body(title, ""))
    }

    /// One Graphviz `digraph` of several machines, each in a box with its title.
    #[doc(hidden)]
    pub fn graphviz_together<'a>(
        machines: impl IntoIterator<Item = (&'a str, &'a Self)>,
    ) -> String {
        let mut text = String::from("digraph machines {\n");
        for (index, (title, machine)) in machines.into_iter().enumerate() {
            let body = machine.graph_body(title, &format!("machine{index}_"));
            _ = writeln!(text, "subgraph cluster{index} {{\n{body}}}");
        }
        text + "}\n"
    }
}

/// One line for each state, with its timeout and its ways out.
impl fmt::Display for Machine {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, state) in self.shown() {
            let ways = self.ways_out(state).into_iter();
            let ways = ways.map(|(way, target)| format!("{way} → {}", self.label(target)));
            let parts = Some(Self::timing(state)).filter(|timing| !timing.is_empty());
            let parts: Vec<String> = parts.into_iter().chain(ways).collect();
            let line = format!("{index:>4}  {:<20} {}", self.label(index), parts.join("; "));
            writeln!(formatter, "{}", line.trim_end())?;
        }
        Ok(())
    }
}
