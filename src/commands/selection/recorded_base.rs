//! Where to look for the base that an image records, which for a promoted image is another registry's.

use std::cell::RefCell;
use std::collections::HashSet;

use crate::image::{Host, ImageName, Location, RecordedBase};
use crate::support::error::Result;
use crate::support::log::warning;

pub struct BaseRegistry {
    host: Option<Host>,
    /// The hosts of a base and of an image that the user has been warned of.
    warned: RefCell<HashSet<(Host, Host)>>,
}

impl BaseRegistry {
    pub fn new(host: Option<Host>) -> Self {
        Self { host, warned: RefCell::default() }
    }

    pub fn base_of(&self, image: &Location, base: &RecordedBase) -> Result<ImageName> {
        let mut name = ImageName::parse_recorded(&base.name)?;
        let Location::Registry { host, .. } = &mut name.location else { return Ok(name) };
        if let Some(chosen) = &self.host {
            host.clone_from(chosen);
        } else if let Some(own) = image.host().filter(|own| !own.is_same(host))
            && self.warned.borrow_mut().insert((host.clone(), own.clone()))
        {
            warning!(
                "the base is looked up on {host}, and the image is on {own}. If it was promoted from there, give \
                 --base-registry {own}."
            );
        }
        Ok(name)
    }
}
