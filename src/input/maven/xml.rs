//! Reads a `maven-metadata.xml` within the limits.

use quick_xml::events::Event;
use serde::de::DeserializeOwned;

use crate::support::error::{Result, input};
use crate::support::{limits, text};

pub const FILE: &str = "maven-metadata.xml";

pub fn parse<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    let xml = text::decode(bytes)?;
    check_shape(&xml)?;
    quick_xml::de::from_str(&xml).map_err(|error| input!("it is not Maven metadata: {error}"))
}

fn check_shape(xml: &str) -> Result<()> {
    let mut reader = quick_xml::Reader::from_str(xml);
    let (mut depth, mut has_root) = (0, false);
    loop {
        match reader.read_event().map_err(|error| input!("it is not XML: {error}"))? {
            Event::Start(_) if depth == limits::XML_DEPTH => {
                return Err(input!("it is nested deeper than the limit of {} elements", limits::XML_DEPTH));
            }
            Event::Start(element) => {
                has_root |= depth == 0 && element.local_name().as_ref() == "metadata";
                depth += 1;
            }
            Event::End(_) => depth = depth.saturating_sub(1),
            Event::Eof if has_root && depth == 0 => return Ok(()),
            Event::Eof => return Err(input!("it has no whole <metadata> element")),
            _ => {}
        }
    }
}
