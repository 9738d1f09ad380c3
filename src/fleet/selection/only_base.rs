//! Tells a misspelt `--only-base` from one that rightly matches nothing in this run.

use std::time::Duration;

use futures_util::{StreamExt, stream};

use super::request::BaseFilter;
use crate::image::Location;
use crate::store::{Access, Stores};
use crate::support::deadline::within;
use crate::support::error::Result;
use crate::tags::Tag;

/// Whether any AuroraVersion in these repositories was built on the base. Those stay when their tags have moved on.
pub async fn was_built_on(
    stores: &Stores,
    base: &BaseFilter,
    repositories: &[Location],
    jobs: usize,
    timeout: Duration,
) -> Result<bool> {
    let has_one = async |location: &Location| {
        let store = stores.open(location, Access::DryRun)?;
        let listed = store.tags().await?;
        for tag in listed.iter().filter_map(|tag| Tag::parse(tag).ok()).filter(|tag| base.may_be_in(tag)) {
            let image = store.tagged(&tag).await?;
            if image.is_some_and(|image| image.record.as_ref().is_some_and(|record| base.matches(&record.base))) {
                return Ok(true);
            }
        }
        Ok(false)
    };
    let mut answers = stream::iter(repositories).map(|it| within(timeout, has_one(it))).buffer_unordered(jobs);
    let mut outcome = Ok(false);
    while let Some(answer) = answers.next().await {
        match answer {
            Ok(true) => return Ok(true),
            Ok(false) => {}
            Err(error) => outcome = Err(error.context(format_args!("cannot tell whether anything is built on {base}"))),
        }
    }
    outcome
}
