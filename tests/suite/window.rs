//! The viewer, in a real window.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use crate::command::{folder, json, refusal, teem};

/// It is killed if a test fails.
struct Process(Child);

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

/// A display of the test's own, whose screen is a file.
struct Display {
    _server: Process,
    name: String,
    folder: tempfile::TempDir,
}

/// Polls until `holds`. The time limit only keeps a failing test from hanging.
#[track_caller]
fn until(what: &str, mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < Duration::from_secs(120), "gave up waiting for: {what}");
        std::thread::sleep(Duration::from_millis(100));
    }
}

impl Display {
    fn new() -> Self {
        let folder = folder();
        let mut server = Command::new("Xvfb");
        server
            .args("-displayfd 1 -screen 0 1280x720x24 -nolisten tcp -noreset -fbdir".split(' '))
            .arg(folder.path());
        let mut server =
            Process(server.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap());
        let mut number = String::new();
        BufReader::new(server.0.stdout.as_mut().unwrap()).read_line(&mut number).unwrap();
        Self { _server: server, name: format!(":{}", number.trim()), folder }
    }

    fn path(&self) -> &Path {
        self.folder.path()
    }

    fn start(&self, arguments: &str) -> Process {
        let mut command = Command::new(env!("CARGO_BIN_EXE_teem"));
        command
            .current_dir(self.path())
            .args(arguments.split(' '))
            .env("DISPLAY", &self.name)
            .env_remove("WAYLAND_DISPLAY");
        Process(command.spawn().unwrap())
    }

    fn xdotool(&self, arguments: &str) -> String {
        let output = Command::new("xdotool")
            .args(arguments.split(' '))
            .env("DISPLAY", &self.name)
            .output()
            .unwrap();
        String::from_utf8_lossy(&output.stdout).trim().into()
    }

    fn window(&self, command: &str) -> String {
        self.xdotool(&format!("search --name ^Teem {command}"))
    }

    #[track_caller]
    fn await_title(&self, title: &str) {
        until(title, || self.window("getwindowname") == title);
    }

    /// Blue, green and red.
    fn pixel(&self, x: usize, y: usize) -> [u8; 3] {
        let screen = std::fs::read(self.path().join("Xvfb_screen0")).unwrap();
        *screen[screen.len() - 4 * (1280 * (720 - y) - x)..].first_chunk().unwrap()
    }

    fn shows_red(&self, x: usize, y: usize) -> bool {
        let [blue, green, red] = self.pixel(x, y);
        red > 60 && blue.max(green) < red / 3
    }

    #[track_caller]
    fn quit(&self, mut viewer: Process) {
        self.xdotool("keydown ctrl key q keyup ctrl");
        until("close", || viewer.0.try_wait().unwrap().is_some());
        assert!(viewer.0.wait().unwrap().success());
    }
}

#[test]
#[ignore = "needs Xvfb, xdotool and a graphics adapter"]
fn the_window_opens_draws_takes_a_click_and_a_key_resizes_reloads_and_closes() {
    let display = Display::new();
    let scenario = |others: &str| {
        let camera = "[camera]\neye = [0, 1.25, 5]\ntarget = [0, 1.25, 0]";
        let text = format!(
            "{camera}\n[[group]]\npositions = [[3, -9], [0, 0]{others}]\nvariation = {{ bits = 0x1000 }}\nsize = 1\ntint = '#ff3030'"
        );
        std::fs::write(display.path().join("pair.toml"), text).unwrap();
    };
    scenario("");
    let viewer = display.start("view pair.toml --save end.snapshot");
    display.await_title("Teem: pair.toml, 2 characters");
    until("draw the second in the middle", || {
        display.shows_red(640, 360) && !display.shows_red(800, 360)
    });

    display.window("windowfocus");
    display.xdotool("mousemove 640 360 sleep 0.5 click 1");
    display.await_title("Teem: pair.toml, 2 characters, id 2 selected");
    display.xdotool("key space");
    display.await_title("Teem: pair.toml, 2 characters, id 2 selected, paused");
    display.xdotool("key Escape key h key space");
    display.window("windowsize 400 300");
    until("draw at the new size", || display.shows_red(200, 150) && !display.shows_red(640, 360));
    display.window("windowunmap sleep 0.5 windowmap --sync windowfocus");

    scenario(", oops");
    display.await_title("Teem: pair.toml, 2 characters, error");
    scenario(", [2, 0]");
    display.await_title("Teem: pair.toml, 3 characters");
    display.quit(viewer);
    assert_eq!(json(display.path(), "run --resume end.snapshot --ticks 0")["agents"], 3);
}

#[test]
#[ignore = "needs Xvfb, xdotool and a graphics adapter"]
fn a_turntable_reloads_and_plain_teem_shows_even_an_empty_demo() {
    let display = Display::new();
    let viewer = display.start("view arm.glb");
    display.await_title("Teem: arm.glb, 1 clips");
    std::fs::write(display.path().join("arm.glb"), b"glTF").unwrap();
    display.await_title("Teem: arm.glb, 1 clips, error");
    display.window("windowfocus");
    display.quit(viewer);

    let on_display = |arguments| {
        let mut command = teem(display.path(), arguments);
        command.env("DISPLAY", &display.name);
        command
    };
    on_display("--agents 0 --ticks 3").assert().success().stdout("");
    let refused = on_display("view --agents 1").env("WGPU_BACKEND", "none").assert().code(2);
    assert!(String::from_utf8_lossy(&refused.get_output().stderr).contains("no graphics adapter"));
}

#[test]
fn with_no_display_view_says_so_and_plain_teem_runs() {
    let folder = folder();
    assert!(refusal(folder.path(), "view --agents 1").contains("no display"));
    let ran = teem(folder.path(), "--agents 5 --ticks 2").assert().success();
    assert!(
        String::from_utf8_lossy(&ran.get_output().stdout).contains("5 agents at the end, 2 ticks")
    );
}

#[test]
#[cfg(feature = "lua")]
#[ignore = "needs Xvfb, xdotool and a graphics adapter"]
fn a_game_takes_keys_and_its_console_runs_lua() {
    let display = Display::new();
    let red = crate::picture(image::ImageFormat::Png, [40, 40], |_, _| [255, 0, 0]);
    let script = "hz_register_objtype('mainship', { VisualRep = { IndexedBy = 'key', { 'none' }, [39] = { 'red.png' } },
        keyDown = function(self, code) self.key = code end })";
    let game = crate::folder_of(&[("lua/init.lua", script.as_bytes()), ("red.png", &red)]);
    let viewer = display.start(&format!("view {}", game.path().display()));
    until("a window", || !display.window("getwindowname").is_empty());
    display.window("windowmove 0 0 windowfocus");
    until("a red ship", || {
        display.xdotool("mousemove 640 100 key Right");
        display.shows_red(640, 360)
    });
    display.xdotool("mousemove 1100 695 sleep 0.5 click 1 sleep 1.5 type objects[1].key=1");
    display.xdotool("sleep 0.5 key Return");
    until("the console's change", || !display.shows_red(640, 360));
    display.xdotool("key Escape sleep 1");
    display.quit(viewer);
}

/// Builds a Vulkan library whose calls can be made to fail, in a folder.
fn build_faulty_vulkan(folder: &Path) {
    let real = Command::new("cc").arg("-print-file-name=libvulkan.so.1").output().unwrap().stdout;
    let loader = format!("-DLOADER=\"{}\"", String::from_utf8_lossy(&real).trim());
    let mut compiler = Command::new("cc");
    // It stays loaded, so that its count goes on when a device is made anew.
    compiler.args([
        "-shared",
        "-fPIC",
        "-Wl,-z,nodelete",
        &loader,
        "tests/faulty_vulkan.c",
        "-ldl",
        "-o",
    ]);
    assert!(compiler.arg(folder.join("libvulkan.so.1")).status().unwrap().success());
}

#[test]
#[ignore = "needs Xvfb and a Vulkan adapter"]
fn a_lost_device_or_a_suboptimal_surface_is_no_panic_and_loses_no_snapshot() {
    // Vulkan's VK_ERROR_DEVICE_LOST and VK_SUBOPTIMAL_KHR.
    const LOST: i32 = -4;
    const SUBOPTIMAL: i32 = 1_000_001_003;
    // More calls than any run makes.
    const ALWAYS: i32 = 1 << 20;
    let display = Display::new();
    build_faulty_vulkan(display.path());
    let view = "view --ticks 150";
    let render = "render --ticks 150 --every 30 --size 16x16 --out frames/%d.png";
    for (command, call, first, count, result, status) in [
        (view, "vkQueueSubmit", 3, 1, LOST, 0),
        ("view", "vkQueueSubmit", 3, ALWAYS, LOST, 2),
        (view, "vkAcquireNextImageKHR", 2, 1, LOST, 0),
        (view, "vkAcquireNextImageKHR", 2, ALWAYS, SUBOPTIMAL, 0),
        (view, "vkQueuePresentKHR", 2, 1, LOST, 0),
        (render, "vkQueueSubmit", 3, 1, LOST, 0),
        (render, "vkQueueSubmit", 3, ALWAYS, LOST, 2),
    ] {
        let fault = format!("{call} {first} {count} {result}");
        let mut teem = teem(display.path(), &format!("{command} --agents 3 --save kept"));
        teem.env("DISPLAY", &display.name).env("LD_LIBRARY_PATH", display.path());
        let output = teem.env("FAULT", &fault).output().unwrap();
        let said = String::from_utf8_lossy(&output.stderr);
        assert!(said.contains("fault") && !said.contains("panicked"), "{command}, {fault}: {said}");
        assert_eq!(output.status.code(), Some(status), "{command}, {fault}: {said}");
        let kept = json(display.path(), "run --resume kept --ticks 0");
        if status == 0 || command == render {
            let whole = json(display.path(), "run --agents 3 --ticks 150");
            assert_eq!(kept["state_hash"], whole["state_hash"]);
        }
        std::fs::remove_file(display.path().join("kept")).unwrap();
    }
}
