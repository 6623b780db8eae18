//! What the crowd's colours mean.

use egui::{Align2, Color32, Context, Sense, Window, vec2};

use crate::render::Legend;

pub(super) fn show(context: &Context, legend: &Legend) {
    let window = Window::new("Legend").title_bar(false).resizable(false);
    window.anchor(Align2::RIGHT_BOTTOM, [-8.0, -8.0]).show(context, |ui| {
        ui.strong(legend.title);
        let mut entries = Vec::from_iter(&legend.entries);
        if legend.is_scale {
            entries.reverse();
        }
        for (label, [red, green, blue]) in entries {
            ui.horizontal(|ui| {
                let (swatch, _) = ui.allocate_exact_size(vec2(14.0, 14.0), Sense::hover());
                ui.painter().rect_filled(swatch, 2.0, Color32::from_rgb(*red, *green, *blue));
                ui.label(label);
            });
        }
    });
}
