//! What everyone looked like before the last step, so that frames can fall between ticks.

use glam::{FloatExt, Quat, Vec3, Vec4};
use rayon::prelude::*;
use teem_animation::control::Repertoire;
use teem_animation::pose::{Earlier, Instance, Recipe};
use teem_animation::tracker::Aim;
use teem_table::workers::Workers;
use teem_table::{CHUNK_ROWS, Error, Handle, Placement, TILE_ROWS};

use super::gather::{gather_layers, instance_of};
use crate::World;
use crate::crowd::Crowd;
use crate::table::Table;

/// One character.
#[derive(Clone, Copy, Default)]
pub(crate) struct Past {
    handle: Handle,
    teleports: u32,
    /// The one that it had then.
    row: u32,
    position: [f32; 3],
    rotation: [f32; 4],
    pub(crate) layers: Earlier,
}

/// Every tracker of a table, by the rows as they were.
#[derive(Default)]
pub(crate) struct PastAims {
    depth: usize,
    stored: Vec<Pointed>,
}

impl Past {
    /// The point that is `share` of the way back to here from `position`.
    #[inline(always)]
    pub(crate) fn position_from(&self, position: [f32; 3], share: f32) -> [f32; 3] {
        (Vec3::from(position) + (Vec3::from(self.position) - Vec3::from(position)) * share).into()
    }

    #[inline(always)]
    pub(crate) fn rewind(&self, instance: &mut Instance, share: f32) {
        instance.position = self.position_from(instance.position, share);
        instance.rotation =
            Quat::from_array(instance.rotation).lerp(Quat::from_array(self.rotation), share).into();
    }
}

/// A tracker's vector, and then its strength.
pub(crate) type Pointed = [f32; 4];

pub(crate) fn pointed(aim: &Aim) -> Pointed {
    Vec3::from(aim.vector).extend(aim.strength()).into()
}

impl Table {
    /// One of a row's trackers, `share` of the way back to before the step. One that was idle, or is now, only fades.
    #[inline(always)]
    pub(crate) fn pointed_back(
        &self,
        row: usize,
        tracker: usize,
        now: Pointed,
        share: f32,
    ) -> Pointed {
        let Some(past) = self.past_of(row) else { return now };
        let depth = self.past_aims.depth;
        let before = self.past_aims.stored.get(past.row as usize * depth + tracker);
        let before = match before {
            Some(&before) if tracker < depth => Vec4::from(before),
            _ => Vec4::ZERO,
        };
        let now = Vec4::from(now);
        let vector = match (before.w > 0.0, now.w > 0.0) {
            (true, true) => {
                let [from, to] = [now, before].map(Vec4::truncate);
                let length = from.length().lerp(to.length(), share);
                from.lerp(to, share).try_normalize().map_or(from, |direction| direction * length)
            }
            (true, false) => before.truncate(),
            (false, _) => now.truncate(),
        };
        vector.extend(now.w.lerp(before.w, share)).into()
    }

    /// That of a row, unless it is new or has jumped.
    #[inline(always)]
    pub(crate) fn past_of(&self, row: usize) -> Option<&Past> {
        self.past.stored.get(row).filter(|past| {
            past.handle == self.handles[row] && past.teleports == self.standings.get(row).teleports
        })
    }
}

impl World {
    /// Whether each step first records everyone's place, clips and aims, for [`View::between`](crate::View::between). It is no
    /// part of the state. Default false.
    pub fn keep_past(&mut self, keeps: bool) {
        self.keeps_past = keeps;
        if !keeps {
            self.crowd.past_step = 0.0;
            for table in &mut self.crowd.tables {
                table.past = Default::default();
                table.past_aims = Default::default();
            }
        }
    }

    /// Where a character is drawn [this far](crate::View::between) through the last step, as for a camera that follows it.
    pub fn placement_between(&self, handle: Handle, share: f32) -> Result<Placement, Error> {
        crate::View::default().between(share).check()?;
        let (table, row) = self.crowd.row(handle)?;
        let mut instance = instance_of(table, row, 0.0);
        if let Some(past) = table.past_of(row) {
            past.rewind(&mut instance, 1.0 - share);
        }
        Ok(Placement { position: instance.position, rotation: instance.rotation })
    }
}

impl Crowd {
    /// Widens a copy of each tile to where its rows were before the step.
    pub(crate) fn measure_past(&mut self, workers: &Workers) {
        for table in &mut self.tables {
            let mut tiles = std::mem::take(&mut table.past_tiles);
            tiles.clear();
            tiles.extend(table.tiles.all());
            let numbered = tiles.par_iter_mut().enumerate().with_min_len(CHUNK_ROWS / TILE_ROWS);
            workers.for_each(numbered, |(index, tile)| {
                let rows = index * TILE_ROWS..table.rows().min((index + 1) * TILE_ROWS);
                for past in rows.filter_map(|row| table.past_of(row)) {
                    tile.min = tile.min.min(past.position.into());
                    tile.max = tile.max.max(past.position.into());
                }
            });
            table.past_tiles = tiles;
        }
    }

    pub(crate) fn record_past(&mut self, workers: &Workers, repertoires: &[Repertoire], dt: f32) {
        self.past_step = dt;
        for (index, table) in self.tables.iter_mut().enumerate() {
            let mut all = std::mem::take(&mut table.past.stored);
            all.resize(table.rows(), Past::default());
            workers.for_each(all.par_chunks_mut(CHUNK_ROWS).enumerate(), |(chunk, all)| {
                let mut recipe = Recipe::default();
                for (past, row) in all.iter_mut().zip(chunk * CHUNK_ROWS..) {
                    let Instance { position, rotation, .. } = instance_of(table, row, 0.0);
                    gather_layers(table, &repertoires[index / 2], row, &mut recipe);
                    *past = Past {
                        handle: table.handles[row],
                        teleports: table.standings.get(row).teleports,
                        row: row as u32,
                        position,
                        rotation,
                        layers: recipe.remember(),
                    };
                }
            });
            table.past.stored = all;

            let rows = table.rows();
            let aims = &table.animation.aims;
            let PastAims { depth, stored } = &mut table.past_aims;
            *depth = aims.depth();
            stored.resize(rows * *depth, Pointed::default());
            let numbered = stored.par_chunks_mut(aims.depth().max(1)).enumerate();
            workers.for_each(numbered.with_min_len(CHUNK_ROWS), |(row, past)| {
                past.iter_mut().zip(aims.get(row)).for_each(|(past, aim)| *past = pointed(&aim));
            });
        }
    }
}
