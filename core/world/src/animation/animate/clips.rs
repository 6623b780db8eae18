//! Clips that are played directly.

use teem_animation::control::{Control, Playback, Playhead, Repertoire, check_rate};
use teem_animation::pose::{Blending, Override, Recipe, reference, rows};
use teem_table::error::{Error, check_range};
use teem_table::{Handle, limits};

use super::{Animate, make_room};
use crate::World;
use crate::poses::gather_layers;
use crate::table::Table;

impl World {
    /// Where a character is in an animation, if it has ever played it or given it weight.
    pub fn playhead(&self, handle: Handle, name: &str) -> Result<Option<Playhead>, Error> {
        let (table, row) = self.crowd.row(handle)?;
        let repertoire = &self.animation.repertoires[table.kind.index()];
        let mut controls =
            table.animation.controls.get(row).take_while(|control| control.animation != 0);
        Ok(controls
            .find(|control| repertoire.of(control).info.name == name)
            .map(|control| control.playhead(repertoire.of(&control))))
    }
}

/// Gives the control at `index` a weight. With any, it moves behind the others.
fn weigh(
    repertoire: &Repertoire,
    controls: &mut [Control],
    index: usize,
    weight: f32,
    exclusive: bool,
) {
    controls[index].weight = weight;
    if weight != 0.0 {
        controls[index..].rotate_left(1);
        if exclusive {
            repertoire.evict(controls, controls.len() - 1);
        }
    }
}

impl Animate<'_> {
    /// Starts the playhead of an [`Animation`](teem_animation::Animation), or of a clip of the model. One that the kind
    /// has not played before is baked first. While clips are [exclusive](Blending::exclusive), it gets weight 1.
    pub fn play(&mut self, name: &str, playback: Playback) -> Result<(), Error> {
        playback.check()?;
        let exclusive = self.style().blending.exclusive;
        self.edit_control(name, |repertoire, controls, index| {
            let bound = repertoire.of(&controls[index]);
            controls[index].start(bound, &playback);
            if exclusive {
                weigh(repertoire, controls, index, 1.0, true);
            }
        })
    }

    /// Holds a playhead where it is. It keeps its weight.
    pub fn stop(&mut self, name: &str) -> Result<(), Error> {
        self.edit_control(name, |_, controls, index| controls[index].running = 0)
    }

    /// Changes a playhead's speed, within ±1,000 times the clip's own, and keeps its place.
    pub fn set_rate(&mut self, name: &str, rate: f32) -> Result<(), Error> {
        check_rate(rate)?;
        self.edit_control(name, |_, controls, index| controls[index].rate = rate)
    }

    /// Sets a clip's weight, within ± a million. With 0 it does not show, though its playhead runs on.
    /// A negative weight extrapolates.
    pub fn set_weight(&mut self, name: &str, weight: f32) -> Result<(), Error> {
        check_range("the weight", weight, -limits::WEIGHT, limits::WEIGHT)?;
        let exclusive = self.style().blending.exclusive;
        self.edit_control(name, |repertoire, controls, index| {
            weigh(repertoire, controls, index, weight, exclusive)
        })
    }

    /// Sets every clip's weight to 0, and stops none.
    pub fn clear_weights(&mut self) {
        self.edit_controls(|_, controls| {
            controls.iter_mut().for_each(|control| control.weight = 0.0)
        });
    }

    /// Forgets a clip's playhead and weight. A character can have 32 that are playing or have weight.
    pub fn remove(&mut self, name: &str) -> Result<(), Error> {
        self.edit_control(name, |_, controls, index| forget(controls, index))
    }

    /// Waits until each clip that has weight has loaded or failed to. The error is that of the first that failed.
    pub fn wait_for_animations(&mut self) -> Result<(), Error> {
        let controls: Vec<Control> = self
            .table()
            .animation
            .controls
            .get(self.row)
            .filter(|control| control.weight != 0.0)
            .collect();
        controls
            .iter()
            .map(|control| self.world.wait_for(self.table / 2, control.animation as usize - 1))
            .fold(Ok(()), Result::and)
    }

    /// How it blends.
    pub fn blending(&self) -> Blending {
        self.style().blending
    }

    /// Changes how it blends. On becoming exclusive, the clip that was last given weight evicts its rivals.
    pub fn set_blending(&mut self, blending: Blending) -> Result<(), Error> {
        blending.check()?;
        let old = self.blending();
        if old == blending {
            return Ok(());
        }
        self.style_mut().blending = blending;
        self.style_mut().touch();
        if !blending.keep_pose {
            self.style_mut().overrides.retain(|entry| !entry.kept);
        }
        self.edit_controls(|repertoire, controls| {
            if blending.exclusive
                && !old.exclusive
                && let Some(last) = controls.iter().rposition(|control| control.weight != 0.0)
            {
                repertoire.evict(controls, last);
            }
        });
        Ok(())
    }

    /// Lets a control of this animation, which has just loaded, take its clip's own rate and evict its rivals.
    pub(crate) fn take_clip(&mut self, animation: usize) {
        let exclusive = self.style().blending.exclusive;
        self.edit_controls(|repertoire, controls| {
            let Some(index) =
                controls.iter().position(|control| control.animation as usize == animation + 1)
            else {
                return;
            };
            controls[index].fit(&repertoire.animations[animation]);
            if exclusive && controls[index].weight != 0.0 {
                repertoire.evict(controls, index);
            }
        });
    }

    /// `change` gets the controls that are in use, and the index of this animation's, which is added if need be.
    fn edit_control(
        &mut self,
        name: &str,
        change: impl FnOnce(&Repertoire, &mut [Control], usize),
    ) -> Result<(), Error> {
        let repertoire = &mut self.world.animation.repertoires[self.table / 2];
        let index = repertoire.find_or_bind(name)?;
        let stacks = &mut self.world.crowd.tables[self.table].animation.controls;
        let animation = index as u32 + 1;
        let is_idle = |control: &Control| control.weight == 0.0 && control.running == 0;
        if !stacks.get(self.row).any(|control| control.animation == animation) {
            if stacks.get(self.row).filter(|control| control.animation != 0).count()
                == limits::SLOTS
            {
                stacks.edit(self.row, |controls| {
                    if let Some(idle) = controls.iter().position(is_idle) {
                        forget(controls, idle);
                    }
                });
            }
            make_room(stacks, self.row, "clips that play or have weight")?;
            let new = Control::new(animation, &repertoire.animations[index]);
            stacks.edit(self.row, |controls| {
                controls[controls.partition_point(|control| control.animation != 0)] = new
            });
        }
        self.edit_controls(|repertoire, controls| {
            if let Some(index) = controls.iter().position(|control| control.animation == animation)
            {
                change(repertoire, controls, index);
            }
        });
        Ok(())
    }

    /// `change` gets the controls that are in use. A character that keeps its pose does so at the joints that they stop covering.
    fn edit_controls(&mut self, change: impl FnOnce(&Repertoire, &mut [Control])) {
        let table = &mut self.world.crowd.tables[self.table];
        let repertoire = &self.world.animation.repertoires[self.table / 2];
        let row = self.row;
        let blending = table.style(row).blending;
        let joints = repertoire.rig.joint_count();
        let covered = |table: &Table| {
            let shown = || {
                table
                    .animation
                    .controls
                    .get(row)
                    .filter(|control| control.weight != 0.0)
                    .map(|control| repertoire.of(&control))
            };
            (0..joints)
                .map(|joint| shown().any(|bound| bound.clip.is_some() && bound.covers(joint)))
                .collect::<Vec<bool>>()
        };
        let before = blending.keep_pose.then(|| {
            let mut recipe = Recipe::default();
            gather_layers(table, repertoire, row, &mut recipe);
            (recipe, covered(table))
        });
        table.animation.controls.edit(row, |controls| {
            let used = controls.partition_point(|control| control.animation != 0);
            change(repertoire, &mut controls[..used]);
        });
        let Some((recipe, was_covered)) = before else { return };
        let is_covered = covered(table);
        let style = table.animation.style_mut(&table.character, row);
        for part in 0..joints {
            let kept = || Override {
                part,
                rows: rows(reference::local(&repertoire.rig, &recipe, blending.mode, part)),
                kept: true,
            };
            match style.find(part).map(|entry| entry.kept) {
                Some(true) if is_covered[part] => style.set(part, None),
                None if was_covered[part] && !is_covered[part] => style.set(part, Some(kept())),
                _ => {}
            }
        }
    }
}

fn forget(controls: &mut [Control], index: usize) {
    controls[index] = Control::default();
    controls[index..].rotate_left(1);
}
