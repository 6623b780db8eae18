// The colours that vary between characters. It reads `teem_palette: array<vec4f, 272>`, which starts with a character's palette.

fn teem_palette_entry(dye: u32, variation: u32) -> vec4f {
    let shift = u32(teem_palette[dye * 16u].w) & 31u;
    return teem_palette[dye * 16u + ((variation >> shift) & 15u)];
}

// An instance's tint as a linear colour. A cubic is near enough to the curve of sRGB.
fn teem_tint(tint: u32) -> vec3f {
    let code = unpack4x8unorm(tint).rgb;
    return code * (code * (code * 0.305306 + 0.682171) + 0.012523);
}

// What an instance's variation and its tint multiply the linear colour of a vertex by.
fn teem_dye(dye: u32, variation: u32, tint: u32) -> vec3f {
    var entry = teem_palette_entry(dye, variation);
    if entry.r < 0.0 {
        entry = teem_palette_entry(1u, variation);
    }
    return entry.rgb * select(vec3f(1.0), teem_tint(tint), entry.w >= 32.0);
}
