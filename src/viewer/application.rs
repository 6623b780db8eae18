//! The hooks that a viewer calls.

use super::Session;

/// A key that went down or up.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Key {
    /// Where it is on the keyboard, as the web names it: `"KeyW"`, `"ArrowUp"`, `"Space"`, `"ShiftLeft"`.
    pub code: String,
    /// Whether it went down. A key that is held does not repeat.
    pub pressed: bool,
}

/// What the mouse did. Positions are pixels from the top left.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Mouse {
    /// It moved.
    #[non_exhaustive]
    Moved {
        /// Where to, in pixels.
        position: [f32; 2],
        /// How many pixels right and down.
        by: [f32; 2],
    },
    /// A button went down or up.
    #[non_exhaustive]
    Button {
        /// 0 is the left, 1 the right and 2 the middle; 3 is back, 4 is forward, and any others are from 5 up.
        button: u16,
        /// Whether it went down.
        pressed: bool,
        /// Where the pointer was, in pixels.
        position: [f32; 2],
    },
    /// The wheel turned.
    #[non_exhaustive]
    Wheel {
        /// Away from the user.
        notches: f32,
    },
}

/// An analogue control that moved. These are the axes that the window system reports, which on most leaves gamepads out.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Axis {
    /// The window system's number for it.
    pub axis: u32,
    /// In the device's own units.
    pub value: f64,
}

/// Text from the keyboard or an input method.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Text {
    /// It was typed.
    Typed(String),
    /// It is being composed, and replaces what was.
    Composing(String),
    /// An input method was switched on or off, as when the language changes.
    MethodChanged(bool),
}

/// Your part in a [`Viewer`](super::Viewer). Every hook does nothing by default.
///
/// Input goes to the viewer's panels, then here, and then to its own keys and cameras. A hook returns true to consume it.
/// Whoever consumed a press gets its release, even when the window loses the focus.
#[expect(unused_variables, reason = "the names are for those who implement it")]
pub trait Application {
    /// The window has opened, and the first level is loaded.
    fn start(&mut self, session: &mut Session) {}

    /// The window is closing. It follows every `start`.
    fn finish(&mut self, session: &mut Session) {}

    /// A world has been made: before `start`, and after each reload. Earlier handles are void.
    fn level_loaded(&mut self, session: &mut Session) {}

    /// The world has taken one step. Read its events, and give commands for the next.
    fn stepped(&mut self, session: &mut Session) {}

    /// A key went down or up.
    fn key(&mut self, session: &mut Session, key: &Key) -> bool {
        false
    }

    /// The mouse did something.
    fn mouse(&mut self, session: &mut Session, mouse: &Mouse) -> bool {
        false
    }

    /// An axis moved.
    fn axis(&mut self, session: &mut Session, axis: &Axis) -> bool {
        false
    }

    /// Text was entered. What a key types comes only if the key was not consumed, and consuming it keeps the key from the viewer.
    fn text(&mut self, session: &mut Session, text: &Text) -> bool {
        false
    }

    /// The picture has this new width and height, in pixels.
    fn resized(&mut self, session: &mut Session, size: [u32; 2]) {}

    /// The device or the surface was lost, and has been made anew.
    fn device_recreated(&mut self, session: &mut Session) {}

    /// The selected character, or with none the camera, went [indoors](crate::Level::is_indoors) or out.
    fn environment_changed(&mut self, session: &mut Session, indoors: bool) {}

    /// The time of day was set, to this hour and this many seconds for each game hour. It is not called as time passes.
    fn time_of_day_changed(
        &mut self,
        session: &mut Session,
        hour: f32,
        seconds_per_hour: Option<f32>,
    ) {
    }
}

impl Application for () {}
