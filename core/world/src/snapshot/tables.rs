//! One table in a snapshot.

use serde::{Deserialize, Serialize};
use teem_animation::action::{Manner, Matcher, flag};
use teem_animation::character;
use teem_animation::pose::Style;
use teem_navigation::Goal;
use teem_navigation::level::{Mesh, NONE};
use teem_navigation::motion::Steering;
use teem_table::body::Body;
use teem_table::limits::ITEM_SLOTS;
use teem_table::{Error, Whole};

use super::sheet::Sheet;
use super::{Renumbering, plausible, require};
use crate::behaviour::Run;
use crate::feeds::Filtering;
use crate::items::{Hold, Item, numbered};
use crate::table::{Drive, Table};

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct SavedTable {
    sheet: Sheet,
    styles: Vec<(usize, Style)>,
    own_goals: Option<Vec<Goal>>,
}

/// What a table is restored into.
pub(crate) struct Setting<'a> {
    pub states: Renumbering,
    /// These two count "none" as their first.
    pub actions: Renumbering,
    pub animations: Renumbering,
    pub items: &'a [Item],
    pub item_states: &'a [Renumbering],
    pub mesh: Option<&'a Mesh>,
    /// Whether the level's triangles are the ones that were saved.
    pub is_same_bake: bool,
    pub legs: usize,
    pub custom_filters: usize,
}

impl SavedTable {
    pub fn new(table: &Table) -> Self {
        let (mut sheet, sides) = (Sheet::new(table.rows()), &table.sides);
        sheet.put("handle", table.handles.iter().copied());
        sheet.put("variation", table.variations.iter().copied());
        if !table.looks.is_empty() {
            sheet.put("look", (0..table.rows()).map(|row| table.look(row)));
        }
        sheet.put("body", table.bodies.iter());
        sheet.put("standing", table.standings.iter());
        sheet.put("machine", table.machines.runs.iter());
        if table.machines.dormant().any(|flag| flag != 0) {
            sheet.put("dormant", table.machines.dormant());
        }
        sheet.put("matcher", table.matchers.iter());
        match &table.drive {
            Drive::Steered(steering, journeys) => {
                sheet.put("steering", steering.iter());
                sheet.put("journey", journeys.iter());
            }
            Drive::Fed(filters) => {
                sheet.put("filter", filters.lanes.iter());
                sheet.put("filter", filters.histories.iter());
                sheet.put("filter.style", filters.styles.iter());
            }
        }
        sides.manners.iter().for_each(|manners| sheet.put("manner", manners.iter()));
        sheet.put_stacks("queue", &sides.queue);
        sheet.put_stacks("control", &sides.controls);
        sheet.put_stacks("aim", &sides.aims);
        for (sense, found) in table.conduct.sightings.iter().enumerate() {
            found.iter().for_each(|found| sheet.put(&format!("sighting.{sense}"), found.iter()));
        }
        if let Some(gear) = &table.gear {
            sheet.put("energy", gear.racks.energy.iter());
            for (slot, rack) in gear.racks.slots.iter().enumerate() {
                sheet.put(&format!("slot.{slot}.machine"), rack.runs.iter());
                sheet.put(&format!("slot.{slot}.hold"), rack.holds.iter());
                sheet.put(&format!("slot.{slot}.show"), gear.shows[slot].iter());
                for (shape, tracks) in gear.tracks[slot].iter().enumerate() {
                    tracks.iter().for_each(|tracks| {
                        sheet.put(&format!("slot.{slot}.tracks.{shape}"), tracks.iter())
                    });
                }
            }
        }
        let styles = sides.styles().map(|(row, style)| (row, style.clone())).collect();
        Self { sheet, styles, own_goals: table.conduct.own_goals.clone() }
    }

    /// How many characters it says that it has.
    pub fn rows(&self) -> usize {
        self.sheet.rows
    }

    /// Fills an empty table.
    pub fn restore(self, table: &mut Table, setting: &Setting) -> Result<(), Error> {
        let (sheet, rows) = (&self.sheet, self.sheet.rows);
        require(sheet.is_backed(), "a table's size")?;
        table.reserve(rows);
        table.handles = sheet.get("handle", |_| true)?;
        table.variations = sheet.get("variation", |_| true)?;
        if sheet.has("look") {
            table.looks = sheet.get("look", |_| true)?;
        }
        table.bodies = sheet.get("body", |body| plausible::body(body))?;
        table.standings = sheet.get("standing", |_| true)?;
        table.has_ghosts |= table.standings.iter().any(|standing| standing.ghost != 0);
        let runs = sheet.get("machine", |run: &mut Run| {
            setting.states.apply(&mut run.state) && run.timer >= 0.0
        })?;
        table.machines.restore(runs, sheet.get("dormant", |_| true)?);
        table.matchers = sheet.get("matcher", |matcher: &mut Matcher| {
            let is_sound = plausible::matcher(matcher);
            let mut playing = matcher.fading.iter_mut().chain([&mut matcher.current]);
            is_sound && playing.all(|playing| setting.actions.apply(&mut playing.action))
        })?;
        self.restore_drive(table, setting)?;
        self.restore_sides(table, setting)?;
        for (sense, found) in table.conduct.sightings.iter_mut().enumerate() {
            found.iter_mut().try_for_each(|found| {
                sheet.get(&format!("sighting.{sense}"), |_| true).map(|saved| *found = saved)
            })?;
        }
        if sheet.has("energy") {
            self.restore_gear(table, setting)?;
        }
        if let Some(goals) = &mut table.conduct.own_goals {
            *goals = self.own_goals.unwrap_or_else(|| vec![Goal::Stand; rows]);
            let is_sound = |goal| plausible::goal(goal, setting.legs);
            require(goals.len() == rows && goals.iter().all(is_sound), "goals")?;
        }
        if rows > 0 {
            table.prepare_conduct();
        }
        Ok(())
    }

    fn restore_drive(&self, table: &mut Table, setting: &Setting) -> Result<(), Error> {
        match &mut table.drive {
            Drive::Steered(steering, journeys) => {
                let mut bodies = table.bodies.iter();
                *steering = self.sheet.get("steering", |steering: &mut Steering| {
                    if !plausible::steering(steering) {
                        return false;
                    }
                    let (Some(mesh), Some(Body { position: [x, y, z], .. })) =
                        (setting.mesh, bodies.next())
                    else {
                        return true;
                    };
                    if !setting.is_same_bake {
                        let place = mesh.locate_anywhere([x, z].into(), y);
                        steering.surface = place.map_or(NONE, |place| place.triangle);
                    }
                    (steering.surface as usize) < mesh.triangles.len()
                })?;
                *journeys = self
                    .sheet
                    .get("journey", |journey| plausible::journey(journey, setting.legs))?;
            }
            Drive::Fed(filters) => {
                let sheet = &self.sheet;
                filters.lanes = sheet.get("filter", |filter| plausible::filter(filter))?;
                filters.histories =
                    sheet.get("filter", |history: &mut Whole<_>| plausible::history(&history.0))?;
                filters.styles = sheet.get("filter.style", |style: &mut u32| {
                    match Filtering::from_code(*style) {
                        Filtering::Custom(id) => (id.0 as usize) < setting.custom_filters,
                        _ => true,
                    }
                })?;
                table.has_styles = filters.styles.iter().any(|style| style != 0);
            }
        }
        Ok(())
    }

    fn restore_sides(&self, table: &mut Table, setting: &Setting) -> Result<(), Error> {
        let (sheet, sides, data) =
            (&self.sheet, &mut table.sides, character::data(&table.character));
        table.bodies.iter().for_each(|body| sides.push(&table.character, body.scale));
        if sheet.has("manner") {
            let manners = sides.manners.insert(sheet.get("manner", |manner: &mut Manner| {
                setting.actions.apply(&mut manner.choice) && plausible::manner(manner)
            })?);
            sides.has_loose |= manners.iter().any(|manner| manner.flags & flag::LOOSE != 0);
        }
        sheet.get_stacks("queue", &mut sides.queue, |entries| {
            entries.iter_mut().all(|entry| setting.actions.apply(&mut entry.action))
                && plausible::queue(entries)
        })?;
        require(sides.queue.depth() == 0 || sides.manners.is_some(), "queue")?;
        sheet.get_stacks("control", &mut sides.controls, |controls| {
            controls.iter_mut().all(|control| setting.animations.apply(&mut control.animation))
                && plausible::controls(controls)
        })?;
        sheet.get_stacks("aim", &mut sides.aims, |aims| aims.iter().all(plausible::aim))?;
        require(sides.aims.depth() <= data.trackers.len(), "aims")?;
        sides.aims.deepen(if sides.aims.depth() > 0 { data.trackers.len() } else { 0 });
        let parts = data.rig.joint_count() + data.rig.slider_count();
        for (row, style) in &self.styles {
            require(*row < sheet.rows && plausible::style(style, parts), "styles")?;
            sides.style_mut(&table.character, *row).clone_from(style);
        }
        Ok(())
    }

    fn restore_gear(&self, table: &mut Table, setting: &Setting) -> Result<(), Error> {
        let (sheet, gear) = (&self.sheet, table.gear());
        gear.racks.energy = sheet.get("energy", |_| true)?;
        for slot in (0..ITEM_SLOTS).take_while(|slot| sheet.has(&format!("slot.{slot}"))) {
            let holds: Vec<Hold> = sheet.get(&format!("slot.{slot}.hold"), |hold: &mut Hold| {
                hold.item.max(hold.pending.item) as usize <= setting.items.len()
            })?;
            let mut states = holds.iter().map(|hold| numbered(setting.item_states, hold.item));
            let runs: Vec<Run> = sheet.get(&format!("slot.{slot}.machine"), |run: &mut Run| {
                states.next().flatten().is_none_or(|states| states.apply(&mut run.state))
                    && run.timer >= 0.0
            })?;
            gear.widen(slot + 1);
            for (row, (run, hold)) in runs.into_iter().zip(holds).enumerate() {
                gear.racks.edit(setting.items, row, slot as u8, |slot| {
                    (*slot.run, *slot.hold) = (run, hold)
                });
            }
            gear.shows[slot] = sheet.get(&format!("slot.{slot}.show"), |show: &mut Whole<_>| {
                plausible::show(&show.0)
            })?;
            for (shape, tracks) in gear.tracks[slot].iter_mut().enumerate() {
                let name = format!("slot.{slot}.tracks.{shape}");
                *tracks = sheet
                    .has(&name)
                    .then(|| sheet.get(&name, |tracks: &mut Whole<_>| plausible::tracks(&tracks.0)))
                    .transpose()?;
            }
        }
        (0..sheet.rows).for_each(|row| table.fit_items(setting.items, row));
        Ok(())
    }
}
