//! Sprites and a course's items, instanced from atlases.

use bytemuck::{Pod, Zeroable};
use teem_world::{Atlas, Material, Sprite, SpriteBatch, SpriteView, Texture, Wrap};
use wgpu::BufferUsages;

use crate::buffers::Pages;
use crate::gpu::Gpu;
use crate::material::BoundMaterial;
use crate::pipelines::{Input, Manner, Pipelines, Recipe};
use crate::surfaces::Phase;
use crate::{FrameCounts, Scene};

/// In place of the angle that a card faces.
pub(crate) const TURNING: f32 = 100.0;
/// Metres between the layers of a billboard.
const LAYER: f32 = 0.01;
/// For each phase. Those that stand in the world are opaque, and those that lie on the screen translucent.
const RECIPES: [Recipe; 3] = [
    Recipe::new(Input::Cards, "card_caster_vertex", "card_caster_fragment", Manner::Shadow),
    Recipe::new(Input::Cards, "card_vertex", "card_fragment", Manner::Opaque(None)),
    Recipe::new(Input::Cards, "flat_vertex", "flat_fragment", Manner::Over),
];

/// The `Card` of the shaders.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Card {
    place: [f32; 4],
    size: [f32; 4],
    picture: [f32; 4],
}

impl Card {
    /// One that stands on a point and faces an angle.
    pub fn standing(
        [x, y, z]: [f32; 3],
        angle: f32,
        [width, height]: [f32; 2],
        picture: [u32; 4],
    ) -> Self {
        Self {
            place: [x, y, z, angle],
            size: [width, height, 0.0, 0.0],
            picture: picture.map(|pixel| pixel as f32),
        }
    }

    /// That of a sprite in a picture of this size, unless it draws nothing.
    fn of(sprite: &Sprite, batch: &SpriteBatch, size: [f32; 2]) -> Option<Self> {
        let picture =
            *batch.atlas.places().get(sprite.picture as usize).filter(|place| place[2] > 0)?;
        let mut card = Self::standing(
            sprite.position,
            TURNING,
            [0, 1].map(|axis| picture[2 + axis] as f32 * sprite.scale[axis]),
            picture,
        );
        let corner = match batch.view {
            SpriteView::Flat(middle) => {
                [0, 1].map(|axis| (middle[axis] - size[axis] / 2.0).floor())
            }
            SpriteView::Overlay => [0.0; 2],
            _ => {
                card.size[2] = sprite.layer as f32 * LAYER;
                return Some(card);
            }
        };
        for (axis, way) in [(0, 1.0), (1, -1.0)] {
            let pixel = card.place[axis].floor() - corner[axis];
            let length = card.size[axis].round();
            let shows = pixel < size[axis] && pixel + length > 0.0;
            if !shows {
                return None;
            }
            card.place[axis] = way * (2.0 * pixel / size[axis] - 1.0);
            card.size[axis] = way * 2.0 * length / size[axis];
        }
        Some(card)
    }
}

/// Cards of one atlas.
pub(crate) struct Deck {
    atlas: Atlas,
    material: BoundMaterial,
    pipelines: [wgpu::RenderPipeline; 3],
    cards: Pages,
    count: usize,
}

impl Deck {
    pub fn new(
        gpu: &Gpu,
        pipelines: &Pipelines,
        atlas: &Atlas,
        nearest: bool,
        limit: usize,
    ) -> Self {
        let mut texture = Texture::new(atlas.image().clone());
        texture.wrap = [Wrap::Clamp; 2];
        texture.nearest = nearest;
        let mut material = Material::default();
        material.texture = Some(texture);
        material.is_translucent = true;
        Self {
            atlas: atlas.clone(),
            material: BoundMaterial::new(gpu, pipelines, &material),
            pipelines: RECIPES.map(|recipe| pipelines.get(recipe)),
            cards: Pages::new(BufferUsages::VERTEX, size_of::<Card>(), limit / size_of::<Card>()),
            count: 0,
        }
    }

    /// Returns how many bytes it sent.
    pub fn fill(&mut self, gpu: &Gpu, cards: &[Card]) -> usize {
        self.count = cards.len();
        self.cards.fit(gpu, cards.len());
        self.cards.write(gpu, 0, cards)
    }

    pub fn calls(&self) -> usize {
        self.cards.runs(0..self.count).count()
    }

    pub fn draw(&self, pass: &mut wgpu::RenderPass, phase: Phase) {
        for run in self.cards.runs(0..self.count) {
            pass.set_pipeline(&self.pipelines[phase as usize]);
            pass.set_bind_group(1, &self.material.group, &[]);
            pass.set_vertex_buffer(0, run.buffer.slice(run.offset..));
            pass.draw(0..6, 0..run.count);
        }
    }
}

/// The sprites of a frame.
#[derive(Default)]
pub(crate) struct Sprites(Vec<(Deck, SpriteView)>);

impl Sprites {
    /// Uploads a scene's sprites, for a picture of this size. A buffer has at most `limit` bytes.
    pub fn upload(
        &mut self,
        gpu: &Gpu,
        pipelines: &Pipelines,
        scene: &Scene,
        size: [u32; 2],
        limit: usize,
        counts: &mut FrameCounts,
    ) {
        let mut old = std::mem::take(&mut self.0);
        for batch in scene.sprites {
            let mut deck = match old.iter().position(|deck| deck.0.atlas == batch.atlas) {
                Some(index) => old.remove(index).0,
                None => Deck::new(gpu, pipelines, &batch.atlas, true, limit),
            };
            let cards: Vec<Card> = batch
                .sprites
                .iter()
                .filter(|sprite| {
                    batch.view != SpriteView::Billboards || !scene.camera.cuts(sprite.position[1])
                })
                .filter_map(|sprite| Card::of(sprite, batch, size.map(|side| side as f32)))
                .collect();
            counts.upload_bytes += deck.fill(gpu, &cards);

            counts.sprites += cards.len();
            self.0.push((deck, batch.view));
        }
    }

    /// Billboards are drawn in each of so many `views`, and the others once.
    pub fn calls(&self, views: usize) -> usize {
        let calls = |(deck, view): &(Deck, SpriteView)| {
            deck.calls() * if *view == SpriteView::Billboards { views } else { 1 }
        };
        self.0.iter().map(calls).sum()
    }

    /// Whether any are of a flat game, which has no sky.
    pub fn is_flat(&self) -> bool {
        self.0.iter().any(|deck| matches!(deck.1, SpriteView::Flat(_)))
    }

    pub fn draw(&self, pass: &mut wgpu::RenderPass, phase: Phase) {
        for (deck, view) in &self.0 {
            if (*view == SpriteView::Billboards) != (phase == Phase::Translucent) {
                deck.draw(pass, phase);
            }
        }
    }
}
