//! Progress and warnings on stderr: bars on a terminal, plain timed lines in a build log.

use std::io::{self, IsTerminal};
use std::sync::OnceLock;
use std::time::Instant;

use indicatif::{MultiProgress, ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};

use super::stderr::{self, QueuedTerminal};
use super::system;

const FRAMES_A_SECOND: u8 = 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    Error,
    Warning,
    Step,
    Detail,
}

struct Console {
    level: Level,
    started: Instant,
    colour: bool,
    /// Present on a terminal only.
    bars: Option<MultiProgress>,
}

static CONSOLE: OnceLock<Console> = OnceLock::new();

tokio::task_local! {
    /// Set while one of many images is worked on: its name, which warnings then carry, while its steps become details.
    pub static SUBJECT: String;
}

macro_rules! warning {
    ($($format:tt)*) => { $crate::support::log::write($crate::support::log::Level::Warning, format_args!($($format)*)) };
}
macro_rules! step {
    ($($format:tt)*) => { $crate::support::log::write($crate::support::log::Level::Step, format_args!($($format)*)) };
}
macro_rules! detail {
    ($($format:tt)*) => { $crate::support::log::write($crate::support::log::Level::Detail, format_args!($($format)*)) };
}
pub(crate) use {detail, step, warning};

/// Until this is called nothing is written.
pub fn start(level: Level, colour_allowed: bool) {
    let terminal = io::stderr().is_terminal();
    CONSOLE.get_or_init(|| Console {
        level,
        started: Instant::now(),
        colour: terminal && colour_allowed && system::terminal_has_colour(),
        bars: (terminal && !console::is_dumb() && level >= Level::Step).then(|| {
            let target = ProgressDrawTarget::term_like_with_hz(Box::new(QueuedTerminal::new()), FRAMES_A_SECOND);
            MultiProgress::with_draw_target(target)
        }),
    });
}

pub fn write(level: Level, message: std::fmt::Arguments<'_>) {
    let subject = SUBJECT.try_with(|subject| format!("{subject}: ")).unwrap_or_default();
    let level = if level == Level::Step && !subject.is_empty() { Level::Detail } else { level };
    let Some(console) = CONSOLE.get().filter(|console| level <= console.level) else { return };
    let prefix = match (level, console.colour) {
        (Level::Error, true) => "\x1b[1;31merror:\x1b[0m".to_owned(),
        (Level::Error, false) => "error:".to_owned(),
        (Level::Warning, true) => "\x1b[1;33mwarning:\x1b[0m".to_owned(),
        (Level::Warning, false) => "warning:".to_owned(),
        _ => format!("[{:6.2}s]", console.started.elapsed().as_secs_f64()),
    };
    let line = printable(&format!("{prefix} "), &format!("{subject}{message}\n"));
    let print = || stderr::line(line, level == Level::Error);
    match &console.bars {
        Some(bars) => bars.suspend(print),
        None => print(),
    }
}

/// Names from bundles and servers must not steer the terminal.
pub fn printable(prefix: &str, text: &str) -> String {
    let mut line = prefix.to_owned();
    for character in text.chars() {
        if character.is_control() && character != '\n' {
            line.extend(character.escape_debug());
        } else {
            line.push(character);
        }
    }
    line
}

/// A bar of bytes that goes away when dropped. Off a terminal it draws nothing.
pub fn transfer_bar(label: &str, bytes: u64) -> ProgressBar {
    bar(label, bytes, "{bytes}/{total_bytes}")
}

pub fn count_bar(label: &str, count: u64) -> ProgressBar {
    bar(label, count, "{pos}/{len}")
}

fn bar(label: &str, length: u64, figures: &str) -> ProgressBar {
    let Some(Console { bars: Some(bars), colour, .. }) = CONSOLE.get() else { return ProgressBar::hidden() };
    let template = format!("{{msg:24!}} [{{bar:30{}}}] {figures}", if *colour { ".cyan" } else { "" });
    let style = ProgressStyle::with_template(&template).unwrap_or_else(|_| ProgressStyle::default_bar());
    let bar = ProgressBar::new(length).with_style(style.progress_chars("=> ")).with_finish(ProgressFinish::AndClear);
    bars.add(bar.with_message(printable("", label)))
}
