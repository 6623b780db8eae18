//! What one call of `pose` reads.

use teem_animation::character;
use teem_animation::control::Repertoire;
use teem_animation::pose::{Instance, Recipe};
use teem_navigation::level::Mesh;
use teem_table::Handle;
use teem_table::workers::Workers;

use super::View;
use super::gather::{gather, instance_of};
use super::work::Work;
use crate::table::Table;

/// What a call reads.
pub(crate) struct Scene<'a> {
    pub workers: &'a Workers,
    pub tables: &'a [Table],
    pub repertoire: &'a Repertoire,
    pub mesh: Option<&'a Mesh>,
    pub view: &'a View<'a>,
}

impl Scene<'_> {
    #[inline(always)]
    pub fn find(&self, work: &Work) -> (&Table, usize) {
        (&self.tables[work.location.table as usize], work.location.row as usize)
    }

    /// Whether those who play nothing but their matcher's clips can be posed straight from its columns.
    pub fn allows_plain(&self) -> bool {
        self.view.is_exact() && character::data(&self.repertoire.character).is_plain
    }

    /// A loop of its own, so that one character's trigonometry overlaps the next's.
    pub fn place(&self, work: &[Work], instances: &mut [Instance]) {
        for (work, instance) in work.iter().zip(instances) {
            *instance = self.instance(work);
        }
    }

    /// Where a character is drawn, at the time of the view.
    #[inline(always)]
    pub fn instance(&self, work: &Work) -> Instance {
        let (table, row) = self.find(work);
        let mut instance = instance_of(table, row, work.distance).with_look(table.looks.get(row));
        if self.view.rewound > 0.0
            && let Some(past) = table.past_of(row)
        {
            past.rewind(&mut instance, self.view.rewound);
        }
        instance
    }

    /// Whether the feet of those who are near follow the slope.
    #[inline(always)]
    pub fn plants_feet(&self) -> bool {
        self.mesh.is_some() && self.repertoire.rig.legs.is_some()
    }

    /// Writes a character's recipe, and tells how urgently it needs posing in a slot that holds `shown` for `holder`.
    #[inline(always)]
    pub fn review(
        &self,
        work: &Work,
        instance: &Instance,
        (holder, shown): (Handle, &Recipe),
        recipe: &mut Recipe,
    ) -> f32 {
        let (table, row) = self.find(work);
        gather(self, work, instance, recipe);
        if holder != table.handles[row] {
            return f32::INFINITY;
        }
        let rig = &self.repertoire.rig;
        let measure = || recipe.drift(rig, shown).clamp(f32::MIN_POSITIVE, 1e3);
        let drift = (!self.view.force && work.tolerance > 0.0).then(measure);
        let is_good = match drift {
            Some(drift) => drift <= work.tolerance,
            None => !self.view.force && recipe.is_same(rig, shown),
        };
        if is_good {
            0.0
        } else if self.view.budget.is_some() {
            drift.unwrap_or_else(measure).max(1e-6) / work.tolerance.max(1e-4)
        } else {
            1.0
        }
    }
}
