//! Draws the crowd inside Bevy's own PBR.
//!
//! Each character that is in view has a *batch*: buffers with its poses and with lists of who is drawn at each level of detail, and a
//! pool of unmoving entities. An entity's mesh holds many copies of the character, and its `MeshTag` says which part of a list those
//! stand for. So Bevy sees a few ordinary meshes, and a vertex shader puts each copy where its member is.

mod batch;
mod buffers;
mod hidden;
mod lights;
mod lists;
mod material;
mod meshes;
mod pool;
mod surfaces;
mod view;

use bevy::asset::AssetEventSystems;
use bevy::camera::CameraUpdateSystems;
use bevy::camera::visibility::VisibilitySystems;
use bevy::prelude::*;
use bevy::render::{ExtractSchedule, RenderApp};

pub use view::{CrowdCamera, CrowdDetail, CrowdPoses};

use crate::TeemSystems;

/// It adds nothing to an app that has no renderer.
pub(crate) fn build(app: &mut App) {
    if !app.is_plugin_added::<bevy::pbr::PbrPlugin>() {
        return;
    }
    let Some(render_app) = app.get_sub_app_mut(RenderApp) else { return };
    render_app.add_systems(ExtractSchedule, batch::upload);
    app.add_plugins(material::plugin)
        .init_resource::<CrowdPoses>()
        .init_resource::<hidden::Hidden>()
        .init_resource::<batch::Batches>()
        .configure_sets(
            PostUpdate,
            // So that new meshes, materials and entities are drawn in the frame that makes them.
            TeemSystems::Draw
                .after(CameraUpdateSystems)
                .before(AssetEventSystems)
                .before(VisibilitySystems::VisibilityPropagate),
        )
        .add_systems(
            PostUpdate,
            (hidden::find, view::pose, batch::update).chain().in_set(TeemSystems::Draw),
        );
}
