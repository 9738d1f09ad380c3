//! What nginx does with `/api`: where it goes, and the limits that an application may choose for it.

use std::collections::BTreeMap;

use super::location::UrlPath;
use crate::input::metadata::Text;
use crate::support::error::{Result, input};
use crate::support::problems::Problems;

pub const PATH: &str = "/api";

#[derive(Clone, Copy)]
pub enum NodeBackend {
    /// The pod's other container.
    Node,
    /// The host and port that `run_nginx` finds in the environment.
    Configurable,
}

pub fn keep_clear(path: UrlPath) -> Result<UrlPath> {
    match path.strip_prefix(PATH) {
        Some(rest) if rest.is_empty() || rest.starts_with('/') => {
            Err(input!("{path} is the backend's, and serves no files. Choose a path outside {PATH}."))
        }
        _ => Ok(path),
    }
}

#[derive(Clone, Copy)]
pub struct Limits {
    body_megabytes: u32,
    header_kilobytes: u32,
    buffer_count: u32,
    buffer_kilobytes: u32,
}

impl Limits {
    pub fn read(overrides: &BTreeMap<String, Text>, problems: &mut Problems) -> Self {
        // nginx's own defaults, but with room for the cookies that single sign-on sets.
        let mut limits = Self { body_megabytes: 1, header_kilobytes: 32, buffer_count: 8, buffer_kilobytes: 4 };
        for (name, value) in overrides {
            if let Some(Err(error)) = value.get().map(|value| limits.set(name, value)) {
                problems.error(&format!("web.nodejs.overrides.{name}"), error);
            }
        }
        limits
    }

    fn set(&mut self, name: &str, value: &str) -> Result<()> {
        let wrong = |expected: &str| input!("{value:?} is not allowed. Write {expected}.");
        match name {
            "client_max_body_size" => {
                self.body_megabytes = amount(value, 100, "m").ok_or_else(|| wrong("1m to 100m"))?
            }
            "proxy_buffer_size" => {
                self.header_kilobytes = amount(value, 128, "k").ok_or_else(|| wrong("1k to 128k"))?
            }
            "proxy_buffers" => {
                (self.buffer_count, self.buffer_kilobytes) = (value.split_once(' '))
                    .and_then(|(count, size)| amount(count, 9, "").zip(amount(size.trim_start_matches(' '), 128, "k")))
                    .ok_or_else(|| wrong("a count from 1 to 9 and a size from 1k to 128k, such as 4 32k"))?;
            }
            _ => return Err(input!("only client_max_body_size, proxy_buffer_size and proxy_buffers can be set.")),
        }
        Ok(())
    }

    /// nginx refuses to start unless the busy size lies between the largest buffer and all buffers but one.
    pub fn directives(self) -> [String; 4] {
        let largest = self.header_kilobytes.max(self.buffer_kilobytes);
        let count = self.buffer_count.max(largest.div_ceil(self.buffer_kilobytes) + 1);
        let busy = (2 * largest).min((count - 1) * self.buffer_kilobytes);
        [
            format!("client_max_body_size {}m", self.body_megabytes),
            format!("proxy_buffer_size {}k", self.header_kilobytes),
            format!("proxy_buffers {count} {}k", self.buffer_kilobytes),
            format!("proxy_busy_buffers_size {busy}k"),
        ]
    }
}

fn amount(text: &str, highest: u32, unit: &str) -> Option<u32> {
    text.to_ascii_lowercase().strip_suffix(unit)?.parse().ok().filter(|number| (1..=highest).contains(number))
}
