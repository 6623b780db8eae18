//! The window's events.

use std::sync::Arc;
use std::time::{Duration, Instant};

use winit::application::ApplicationHandler;
use winit::event::{Ime, MouseButton, MouseScrollDelta, WindowEvent};
use winit::event_loop::{ActiveEventLoop, ControlFlow};
use winit::keyboard::PhysicalKey;
use winit::window::{Window, WindowId};

use super::controls::Controls;
use super::panels::Panels;
use super::screen::Screen;
use super::{Application, Axis, Key, Mouse, Session, Text, ViewerError, no_display};
use crate::RenderError;

/// How many times running a failed device is made anew.
const MOST_FAILURES: u32 = 3;
/// How long to wait between steps while nothing can be drawn.
const REST: Duration = Duration::from_millis(20);
/// The most seconds that a frame counts for.
const LONGEST_FRAME: f32 = 0.25;

pub(super) struct Handler<'a> {
    session: Session,
    application: &'a mut dyn Application,
    /// Before the window, so that it is dropped first.
    screen: Option<Screen>,
    window: Option<Arc<Window>>,
    controls: Controls,
    panels: Panels,
    title: String,
    advanced: Instant,
    has_started: bool,
    failures: u32,
    pub failure: Option<ViewerError>,
}

impl<'a> Handler<'a> {
    pub fn new(session: Session, application: &'a mut dyn Application) -> Self {
        Self {
            session,
            application,
            screen: None,
            window: None,
            controls: Controls::default(),
            panels: Panels::default(),
            title: String::new(),
            advanced: Instant::now(),
            has_started: false,
            failures: 0,
            failure: None,
        }
    }

    fn open(&mut self, events: &ActiveEventLoop) -> Result<(), ViewerError> {
        let attributes = Window::default_attributes()
            .with_title("Teem")
            .with_inner_size(winit::dpi::LogicalSize::new(1280, 720));
        let window =
            self.window.insert(Arc::new(events.create_window(attributes).map_err(no_display)?));
        window.set_ime_allowed(true);
        self.screen = Some(Screen::new(window)?);
        self.has_started = true;
        self.advanced = Instant::now();
        self.application.level_loaded(&mut self.session);
        self.application.start(&mut self.session);
        Ok(())
    }

    fn advance(&mut self) {
        let taken = std::mem::replace(&mut self.advanced, Instant::now()).elapsed();
        self.session.record_time("frame", taken);
        self.controls.travel(&mut self.session, taken.as_secs_f32().min(LONGEST_FRAME));
        self.session.advance(self.application, taken.as_secs_f32().min(LONGEST_FRAME));
    }

    fn draw(&mut self) -> Result<(), ViewerError> {
        let (Some(window), Some(screen)) = (&self.window, &mut self.screen) else { return Ok(()) };
        let session = &mut self.session;
        let size = screen.fit(window);
        if size.contains(&0) || window.is_minimized() == Some(true) {
            std::thread::sleep(REST);
            return Ok(());
        }
        if std::mem::replace(&mut session.size, size) != size {
            self.application.resized(session, size);
        }
        match screen.draw(window, session, &mut self.panels, self.controls.hides_panels) {
            Ok(true) => self.failures = 0,
            Ok(false) => std::thread::sleep(REST),
            // A new device would refuse it too.
            Err(error @ RenderError::Invalid(_)) => return Err(error.into()),
            Err(error) if self.failures == MOST_FAILURES => return Err(error.into()),
            Err(_) => {
                // A window has one surface at a time.
                self.failures += 1;
                self.screen = None;
                self.screen = Some(Screen::new(window)?);
                self.application.device_recreated(session);
            }
        }
        let title = session.title();
        if title != self.title {
            window.set_title(&title);
            self.title = title;
        }
        Ok(())
    }

    /// Passes on an event. The panels had it first, and may have consumed it.
    fn take_input(&mut self, event: WindowEvent, is_consumed: bool) {
        let session = &mut self.session;
        let application = &mut *self.application;
        let controls = &mut self.controls;
        match event {
            WindowEvent::KeyboardInput { event, is_synthetic: false, .. }
                if !(is_consumed && event.state.is_pressed()) =>
            {
                let code = if let PhysicalKey::Code(code) = event.physical_key {
                    format!("{code:?}")
                } else {
                    "Unidentified".into()
                };
                let typed = event.text.as_deref().filter(|text| !text.contains(char::is_control));
                controls.key(
                    session,
                    application,
                    &Key { code, pressed: event.state.is_pressed() },
                    typed,
                );
            }
            WindowEvent::MouseInput { state, button, .. }
                if !(is_consumed && state.is_pressed()) =>
            {
                let button = match button {
                    MouseButton::Left => 0,
                    MouseButton::Right => 1,
                    MouseButton::Middle => 2,
                    MouseButton::Back => 3,
                    MouseButton::Forward => 4,
                    MouseButton::Other(number) => number.max(5),
                };
                controls.mouse(
                    session,
                    application,
                    &Mouse::Button {
                        button,
                        pressed: state.is_pressed(),
                        position: controls.position,
                    },
                );
            }
            WindowEvent::CursorMoved { position, .. } => {
                let position = <[f32; 2]>::from(position);
                let old = std::mem::replace(&mut controls.position, position);
                if !is_consumed {
                    controls.mouse(
                        session,
                        application,
                        &Mouse::Moved {
                            position,
                            by: [position[0] - old[0], position[1] - old[1]],
                        },
                    );
                }
            }
            WindowEvent::Focused(false) => controls.release_all(session, application),
            _ if is_consumed => {}
            WindowEvent::MouseWheel { delta: MouseScrollDelta::LineDelta(_, notches), .. } => {
                controls.mouse(session, application, &Mouse::Wheel { notches })
            }
            WindowEvent::MouseWheel { delta: MouseScrollDelta::PixelDelta(pixels), .. } => controls
                .mouse(session, application, &Mouse::Wheel { notches: pixels.y as f32 / 50.0 }),
            WindowEvent::AxisMotion { axis, value, .. } => {
                _ = application.axis(session, &Axis { axis, value })
            }
            WindowEvent::Ime(input) => {
                let text = match input {
                    Ime::Commit(text) => Text::Typed(text),
                    Ime::Preedit(text, _) => Text::Composing(text),
                    Ime::Enabled | Ime::Disabled => Text::MethodChanged(input == Ime::Enabled),
                };
                application.text(session, &text);
            }
            _ => {}
        }
    }
}

impl ApplicationHandler for Handler<'_> {
    fn resumed(&mut self, events: &ActiveEventLoop) {
        if self.window.is_none() {
            self.failure = self.open(events).err();
        }
    }

    fn window_event(&mut self, _: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        let (Some(window), Some(screen)) = (&self.window, &mut self.screen) else { return };
        match event {
            WindowEvent::CloseRequested => self.session.close(),
            WindowEvent::Destroyed => {
                self.screen = None;
                self.session.is_closing = true;
            }
            WindowEvent::RedrawRequested if self.failure.is_none() => {
                self.advance();
                self.failure = self.draw().err();
            }
            _ => {
                // A button that has the focus would otherwise keep every key.
                let is_wanted = !matches!(event, WindowEvent::KeyboardInput { .. })
                    || screen.input.egui_ctx().text_edit_focused();
                let is_consumed =
                    is_wanted && screen.input.on_window_event(window, &event).consumed;
                self.take_input(event, is_consumed);
            }
        }
    }

    fn about_to_wait(&mut self, events: &ActiveEventLoop) {
        // A window that is hidden may be asked for no frames, and its world goes on all the same.
        if self.has_started && self.advanced.elapsed().as_secs_f32() > 0.8 * LONGEST_FRAME {
            self.advance();
        }
        if self.session.is_closing || self.failure.is_some() {
            return events.exit();
        }
        if let Some(window) = &self.window {
            window.request_redraw();
        }
        events.set_control_flow(ControlFlow::wait_duration(REST));
    }

    fn exiting(&mut self, _: &ActiveEventLoop) {
        if std::mem::take(&mut self.has_started) {
            self.application.finish(&mut self.session);
        }
        self.screen = None;
    }
}
