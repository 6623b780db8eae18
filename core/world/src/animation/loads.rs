//! Adding animations to a kind while the world runs: at once, or from the background.

use crossbeam::channel::{Receiver, TryRecvError};
use teem_animation::control::{
    Animation, AnimationInfo, ClipLoad, Loaded, Loader, Preloads, Readiness,
};
use teem_table::Location;
use teem_table::error::Error;

use crate::{Animate, Event, KindId, World};

struct Load {
    kind: usize,
    animation: usize,
    tick: Option<u64>,
    result: Receiver<Loaded>,
}

#[derive(Default)]
pub(crate) struct Loads {
    loader: Loader,
    /// Oldest first.
    waiting: Vec<Load>,
}

impl Loads {
    /// Stops waiting for those of a kind.
    pub fn cancel(&mut self, kind: usize) {
        self.waiting.retain(|load| load.kind != kind);
    }
}

impl World {
    /// The animations that a kind has been given or has played, in that order.
    pub fn animations(&self, kind: KindId) -> Result<impl Iterator<Item = &AnimationInfo>, Error> {
        Ok(self.animation.repertoires[self.crowd.kind_index(kind)?]
            .animations
            .iter()
            .map(|bound| &bound.info))
    }

    /// Bakes an animation of one of the kind's own clips now, and not when it is first played.
    pub fn add_animation(&mut self, kind: KindId, animation: &Animation) -> Result<(), Error> {
        let kind = self.crowd.kind_index(kind)?;
        let repertoire = &mut self.animation.repertoires[kind];
        repertoire.bind(animation)?;
        repertoire.added.push(animation.clone());
        Ok(())
    }

    /// The kind's preload table, to add to, clear or replace.
    pub fn preloads_mut(&mut self, kind: KindId) -> Result<&mut Preloads, Error> {
        let kind = self.crowd.kind_index(kind)?;
        Ok(&mut self.animation.repertoires[kind].preloads)
    }

    /// Gives a kind an animation whose clip is in another file.
    ///
    /// If the file is in the [preload table](Self::preloads_mut), this returns at once and the animation can be
    /// played, though it shows only after [`Event::ClipLoaded`]. Otherwise the file is loaded here.
    pub fn load_animation(
        &mut self,
        kind: KindId,
        animation: &Animation,
        load: ClipLoad,
    ) -> Result<(), Error> {
        let kind = self.crowd.kind_index(kind)?;
        let repertoire = &mut self.animation.repertoires[kind];
        let Loads { loader, waiting } = &mut self.animation.loads;
        let index = repertoire.place_for(&animation.name)?;
        let listed = if load.at_once { None } else { repertoire.preloads.find(&load.stem) };
        let Some((frame_rate, frames)) = listed else {
            let baked = load.run(&repertoire.character, animation)?;
            repertoire.has_foreign = true;
            self.take_loaded(kind, index, Ok(baked));
            return Ok(());
        };
        repertoire.put_awaited(index, animation, frames, frame_rate)?;
        repertoire.has_foreign = true;
        waiting.push(Load {
            kind,
            animation: index,
            tick: load.tick,
            result: loader.start(load, repertoire.character.clone(), animation.clone()),
        });
        Ok(())
    }

    /// Waits until an animation has loaded, and takes it in now. If its load failed, the error says why.
    pub fn wait_for_animation(&mut self, kind: KindId, name: &str) -> Result<(), Error> {
        let kind = self.crowd.kind_index(kind)?;
        self.wait_for(kind, self.animation.repertoires[kind].find(name)?)
    }

    pub(crate) fn wait_for(&mut self, kind: usize, animation: usize) -> Result<(), Error> {
        if let Some(index) = self
            .animation
            .loads
            .waiting
            .iter()
            .position(|load| (load.kind, load.animation) == (kind, animation))
        {
            let result = self.animation.loads.waiting[index].result.recv().ok();
            self.end_load(index, result);
        }
        match &self.animation.repertoires[kind].animations[animation].info.readiness {
            Readiness::Failed(error) => Err(error.clone()),
            _ => Ok(()),
        }
    }

    /// Takes in the loads that are due at this tick, or have no tick and are ready.
    pub(crate) fn take_loads(&mut self) {
        let mut index = 0;
        while let Some(load) = self.animation.loads.waiting.get(index) {
            let result = match load.tick {
                Some(tick) if tick > self.clock.tick => Err(TryRecvError::Empty),
                Some(_) => load.result.recv().map_err(|_| TryRecvError::Disconnected),
                None => load.result.try_recv(),
            };
            match result {
                Err(TryRecvError::Empty) => index += 1,
                result => self.end_load(index, result.ok()),
            }
        }
    }

    fn end_load(&mut self, index: usize, result: Option<Loaded>) {
        let Load { kind, animation, .. } = self.animation.loads.waiting.remove(index);
        let result =
            result.unwrap_or_else(|| Err(Error::Load("the reader of the clip panicked".into())));
        self.events.pending.push(Event::ClipLoaded {
            kind: self.crowd.tables[2 * kind].kind,
            animation: animation as u32,
            failed: result.is_err(),
        });
        self.take_loaded(kind, animation, result);
    }

    fn take_loaded(&mut self, kind: usize, animation: usize, result: Loaded) {
        match result {
            Ok(baked) => self.animation.repertoires[kind].put_baked(animation, baked),
            Err(error) => {
                let info = &mut self.animation.repertoires[kind].animations[animation].info;
                info.readiness = Readiness::Failed(error);
                return;
            }
        }
        for table in [2 * kind, 2 * kind + 1] {
            for row in 0..self.crowd.tables[table].rows() {
                if self.crowd.tables[table]
                    .animation
                    .controls
                    .get(row)
                    .any(|control| control.animation as usize == animation + 1)
                {
                    Animate::new(self, Location { table: table as u32, row: row as u32 })
                        .take_clip(animation);
                }
            }
        }
    }
}
