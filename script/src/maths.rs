//! The mathematics that Lua would take from the platform, and random numbers that follow the seed.

use mlua::{Lua, Table};
use teem_world::Random;

use crate::host::Host;
use crate::sandbox::offer;

/// Squares are a plain product, as they are in Lua itself.
fn power(base: f64, exponent: f64) -> f64 {
    if exponent == 2.0 { base * base } else { libm::pow(base, exponent) }
}

fn random_bits(random: &mut Random) -> u64 {
    u64::from(random.word()) << 32 | u64::from(random.word())
}

/// A whole number from `low` to `high`, which is no less.
fn random_between(random: &mut Random, low: i64, high: i64) -> i64 {
    let count = u128::from(high.abs_diff(low)) + 1;
    let offset = if count <= 1 << 32 {
        (u128::from(random.word()) * count) >> 32
    } else {
        (u128::from(random_bits(random)) * count) >> 64
    };
    low.wrapping_add(offset as i64)
}

pub(crate) fn offer_all(lua: &Lua, shared: &Table) -> mlua::Result<()> {
    let maths: Table = lua.globals().get("math")?;
    let plain = [
        ("sin", libm::sin as fn(f64) -> f64),
        ("cos", libm::cos),
        ("tan", libm::tan),
        ("asin", libm::asin),
        ("acos", libm::acos),
        ("exp", libm::exp),
        // Lua 5.3's, which Lua 5.4 may be built with.
        ("sinh", libm::sinh),
        ("cosh", libm::cosh),
        ("tanh", libm::tanh),
        ("log10", libm::log10),
    ];
    for (name, work) in plain {
        offer(lua, &maths, name, move |_, number: f64| Ok(work(number)))?;
    }
    offer(lua, &maths, "pow", |_, (base, exponent)| Ok(power(base, exponent)))?;
    offer(lua, &maths, "atan", |_, (y, x): (f64, Option<f64>)| {
        Ok(libm::atan2(y, x.unwrap_or(1.0)))
    })?;
    maths.raw_set("atan2", maths.raw_get::<mlua::Function>("atan")?)?;
    offer(lua, &maths, "log", |_, (number, base): (f64, Option<f64>)| {
        Ok(match base {
            Some(2.0) => libm::log2(number),
            Some(10.0) => libm::log10(number),
            _ => libm::log(number) / base.map_or(1.0, libm::log),
        })
    })?;
    offer(lua, &maths, "randomseed", |lua, seed: Option<f64>| {
        if let Some(seed) = seed {
            Host::of(lua).random = Random::new(seed.to_bits(), 0);
        }
        Ok(())
    })?;
    offer(lua, shared, "random_unit", |lua, ()| Ok(Host::of(lua).draw()))?;
    offer(lua, shared, "random_between", |lua, (low, high)| {
        Ok(random_between(&mut Host::of(lua).random, low, high))
    })
}
