//! Finds out whether patches still come to a base.

use crate::image::{ImageName, Platforms};
use crate::policy::staleness::Pin;
use crate::store::{ResolvedBase, Stores};
use crate::support::error::Result;
use crate::tags::{BaseVersion, Tag};

/// Why none will, if that shows. Only a tag that is a full version costs requests, and those once in a run.
pub async fn pin_of(stores: &Stores, source: &ResolvedBase) -> Result<Option<Pin>> {
    let (base, recorded) = (&source.base, source.base.recorded());
    let Some(version) = base.name.tag.as_ref().and_then(|tag| BaseVersion::of_full(tag.as_str(), &recorded.version))
    else {
        return Ok(recorded.is_pinned().then_some(Pin::Digest));
    };
    let listed = stores.tags_beside(source).await;
    let listed =
        listed.map_err(|error| error.context(format_args!("cannot tell whether {} gets patches", base.name)))?;
    if let Some(later) = version.successor(&listed) {
        return Ok(Some(Pin::Superseded(later.to_owned())));
    }
    let Some(major) = version.major_tag().filter(|major| listed.contains(major)) else { return Ok(None) };
    let name = ImageName { location: base.name.location.clone(), tag: Some(Tag::parse(&major)?), digest: None };
    let stated = stores.base(&name, &Platforms::parse(&base.platforms().join(","))?).await?.base.recorded().version;
    Ok(version.is_before_stated(&stated).then_some(Pin::Superseded(stated)))
}
