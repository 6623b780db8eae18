//! The shaders, as other compilers would take them.

use naga::back::{hlsl, msl};
use naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};
use naga::{Block, Expression, Function, Module, Statement};

fn module() -> (Module, ModuleInfo) {
    let module = naga::front::wgsl::parse_str(&teem_render::shader_source()).unwrap();
    let info =
        Validator::new(ValidationFlags::all(), Capabilities::empty()).validate(&module).unwrap();
    (module, info)
}

/// Whether any statement passes a test, in a block or in what it calls. The test is also told whether it is in a loop.
fn any(
    module: &Module,
    function: &Function,
    block: &Block,
    is_looped: bool,
    test: &impl Fn(&Function, &Statement, bool) -> bool,
) -> bool {
    let within = |block, is_looped| any(module, function, block, is_looped, test);
    block.iter().any(|statement| match statement {
        Statement::Block(inner) => within(inner, is_looped),
        Statement::If { accept, reject, .. } => {
            within(accept, is_looped) || within(reject, is_looped)
        }
        Statement::Switch { cases, .. } => cases.iter().any(|case| within(&case.body, is_looped)),
        Statement::Loop { body, continuing, .. } => within(body, true) || within(continuing, true),
        Statement::Call { function, .. } => {
            let called = &module.functions[*function];
            any(module, called, &called.body, is_looped, test)
        }
        other => test(function, other, is_looped),
    })
}

fn entries_with(test: impl Fn(&Function, &Statement, bool) -> bool) -> Vec<String> {
    let (module, _) = module();
    let entries = module.entry_points.iter();
    let found =
        entries.filter(|entry| any(&module, &entry.function, &entry.function.body, false, &test));
    found.map(|entry| entry.name.clone()).collect()
}

#[test]
fn every_shader_translates_to_hlsl_and_to_metal() {
    let (module, info) = module();
    let mut text = String::new();
    let options = hlsl::Options::default();
    let written = hlsl::Writer::new(&mut text, &options, &Default::default())
        .write(&module, &info, None)
        .unwrap();
    assert!(
        written.entry_point_names.len() > 25 && written.entry_point_names.iter().all(Result::is_ok)
    );
    let options = msl::Options { lang_version: (2, 0), ..Default::default() };
    let (_, written) = msl::write_string(&module, &info, &options, &Default::default()).unwrap();
    assert!(written.entry_point_names.iter().all(Result::is_ok));
}

/// Direct3D's older compiler must unroll such a loop, and cannot once wgpu has added its guard.
#[test]
fn no_loop_samples_a_texture_or_takes_a_derivative() {
    let samples = |function: &Function, statement: &Statement| match statement {
        Statement::Emit(range) => range.clone().any(|own| {
            matches!(
                function.expressions[own],
                Expression::ImageSample { .. } | Expression::Derivative { .. }
            )
        }),
        _ => false,
    };
    assert!(entries_with(|function, statement, _| samples(function, statement)).len() > 10);
    assert_eq!(
        entries_with(|function, statement, is_looped| is_looped && samples(function, statement)),
        [""; 0]
    );
}

#[test]
fn only_the_shaders_for_cut_outs_discard() {
    let discarding = entries_with(|_, statement, _| matches!(statement, Statement::Kill));
    assert!(!discarding.is_empty());
    assert!(
        discarding.iter().all(|name| name.contains("_tested_")
            || name.starts_with("tested_")
            || name.starts_with("card_")),
        "{discarding:?}"
    );
}

/// The first line with operators that WGSL does not rank against each other. wgpu takes those, and browsers do not.
fn unbracketed(source: &str) -> Option<&str> {
    const BITWISE: [&str; 3] = ["&", "|", "^"];
    const SHIFTS: [&str; 2] = ["<<", ">>"];
    const RANKED: [&str; 5] = ["+", "-", "*", "/", "%"];
    const LOOSE: [&str; 8] = ["&&", "||", "<", ">", "<=", ">=", "==", "!="];
    let clash = |one: &str, other: &str| {
        BITWISE.contains(&one) && other != one
            || SHIFTS.contains(&one) && (SHIFTS.contains(&other) || RANKED.contains(&other))
            || [one, other] == ["&&", "||"]
    };
    // The operators so far of each expression that is open.
    let mut open: Vec<Vec<&str>> = vec![Vec::new()];
    source.lines().find(|line| {
        for word in line.split("//").next().unwrap().split_whitespace() {
            if [&BITWISE[..], &SHIFTS, &RANKED, &LOOSE].concat().contains(&word) {
                let own = open.last_mut().unwrap();
                if own.iter().any(|earlier| clash(earlier, word) || clash(word, earlier)) {
                    return true;
                }
                own.push(word);
                if LOOSE[..2].contains(&word) {
                    own.retain(|earlier| LOOSE[..2].contains(earlier) || BITWISE.contains(earlier));
                }
            }
            for letter in word.chars() {
                match letter {
                    '(' | '[' => open.push(Vec::new()),
                    ')' | ']' => _ = open.pop(),
                    ',' | ';' | '{' | '}' => open.last_mut().unwrap().clear(),
                    _ => {}
                }
            }
        }
        false
    })
}

#[test]
fn operators_that_have_no_order_are_bracketed() {
    for wrong in
        ["let a = (b * c ^ d) * e;", "f(a << 1u + b);", "if a && b || c {", "x = a & 1u == b;"]
    {
        assert_eq!(unbracketed(wrong), Some(wrong));
    }
    assert_eq!(unbracketed(&teem_render::shader_source()), None);
}
